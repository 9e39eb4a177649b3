   * - ``LogisticERGM``, exact or MPLE
     - 1,000 statistics; 10\ :sup:`9` pairs visited; 10\ :sup:`8` entries in distinct
       rows of change statistics
     - pairs within distance 2 (3 for ``dsp`` and ``nsp``) + (distinct combinations of
       attributes and degree)²; all pairs with a continuous attribute, a dense
       ``edgecov`` or a user's term
     - ties + distinct rows
   * - ``LogisticERGM``, Monte Carlo
     - As above, and 200,000 ties; 10 million ties in a sampled graph
     - ties × degree × ``effective_size``
     - ties + distinct rows
   * - ``LogisticERGM``, several tiny graphs
     - 21 free pairs in a graph, and 10\ :sup:`8` states × statistics; past that, the
       fit is by Monte Carlo
     - 2\ :sup:`pairs` for each graph
     - distinct states
   * - ``TemporalERGM``
     - As ``LogisticERGM``, for all waves but the first together; a forecast has the
       limit of ``Dyads``
     - As ``LogisticERGM``; a forecast takes pairs × up to 400 simulated waves
     - ties + distinct rows; pairs, for a forecast
   * - ``Dyads``, ``ChangeStatistics``
     - 50 million pairs listed at once, or in a graph fitted on some of its pairs;
       5 × 10\ :sup:`8` entries transformed
     - pairs asked for × degree
     - pairs asked for
   * - ERGM formulas
     - 100,000 characters, nested 50 deep; ranges of 1,000; a million values from ``c``,
       ``rep`` or ``matrix``; cycles of 8 ties; 50 million kinds of pair in a filter
     - for a pair, degree\ :sup:`k - 2` with ``cycle(k)``; all pairs are visited with
       ``threetrail``, a directed triad census, or stars by attribute
     - ties, again for each filter
