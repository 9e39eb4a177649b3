Networks from data
------------------

``python -m benchmarks.networks.speed`` gives each solver the same correlation matrix, and
times skgraphstat through ``fit``. Each solver runs at its default tolerance, except that
glassoFast's is tightened where its objective would miss the optimum by a relative error
above :math:`10^{-5}`. For the figures in brackets, skgraphstat and glassoFast each use the
loosest tolerance that still reaches this accuracy. scikit-learn is stopped after 10 s;
"misses" means that it returned without reaching this accuracy.

.. csv-table:: The graphical lasso: how many times faster
   :header: Problem, Variables, alpha, Edges, Our ms, glassoFast, scikit-learn

   Breast cancer, 30, 0.1, 151, 0.37, 1.5 (1.8), misses
   Breast cancer, 30, 0.01, 280, 1.5, 4.4 (6.9), crashes
   Digits, 61, 0.05, 572, 0.84, 2.2 (1.2), misses
   Random, 100, 0.1, 198, 0.36, 1.9 (0.85), 350
   *E. coli*, 153, 0.5, "1,096", 1.9, 4.6 (3.5), misses
   *E. coli*, 153, 0.2, "1,483", 4.7, 5.1 (7.0), crashes
   *E. coli*, 153, 0.05, "2,685", 16, 6.9 (8.4), crashes
   "Random, dense", 200, 0.02, "11,500", 19, 3.6 (2.0), 13
   Factors, 452, 0.1, "9,401", 44, 10 (7.5), crashes
   Grid, "1,024", 0.15, "2,838", 53, 2.8 (4.2), over 189
   Chain, "2,000", 0.2, "2,224", 90, 2.6 (2.3), over 111
   Geometric mean, , , , , 3.6 (3.2), 67

At the loosest tolerances, the geometric mean is 4.5 (4.3 in a second run) over the last six
problems, which take glassoFast more than 10 ms. On the chain, half of our time goes to passes
over dense matrices that check the input and the optimality conditions. On the three problems
that take under a millisecond, skgraphstat is at most about twice as fast as glassoFast.

Nearly collinear columns make the default search slow, because each refit needs many sweeps.
On 300 smooth curves (noise summed twice) it takes 0.2, 1.7 and 10 s for 50, 100 and 200
columns, and its F1 is 0.90 to 0.93.

``alpha="cv"`` is 37 to 70 times faster than ``GraphicalLassoCV`` on three simulated tables
of 50 to 100 variables. On the breast cancer data it is 6 times faster, and chooses 0.0001
where scikit-learn, whose solver fails at small penalties there, chooses 0.2.

.. csv-table:: 20,000 variables and 100 samples, with 1% of pairs as edges
   :header: Job, Seconds, Peak GB

   ``numpy.corrcoef``, 8.4, 3.5
   ``CorrelationNetwork()``, 2.1, 0.73
   ``CorrelationNetwork(density=0.01)``, 1.8, 0.59
   ``CorrelationNetwork()`` on AR(0.5) series, 2.9, 0.71

``PartialCorrelationNetwork()`` takes 1.4 s on 2,000 variables and 200 samples.

The polychoric correlations of the Big Five questionnaire (``bfi``: 2,800 rows and 25 items,
with gaps) take 17 ms. That is 23 times faster than lavaan and 147 times faster than psych,
and they are within :math:`10^{-6}` of lavaan's.

Accuracy of one network
~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.networks.accuracy`` measures these.

**Convergence.** None of 1,000 hard problems fails. They have up to 60 variables, and
each has one difficulty: more variables than samples, low rank, nearly collinear columns,
equal columns, or scales from :math:`10^{-8}` to :math:`10^8`. They are fitted with the
default alpha, or with a fixed one as small as :math:`10^{-5}`.
Each result is symmetric, positive definite, and optimal to within 0.5% of its alpha. The
slowest takes under 1 s.

**Recovery.** The table has the default graphical lasso's mean F1 on planted graphs of 100
variables, over 5 seeds. Edge weights are about 1, and the margin is the precision matrix's
smallest eigenvalue: a smaller one means stronger dependence.

.. csv-table::
   :header: Samples, Margin, Chain, Grid, Random

   "1,000", 0.67, 1.00, 1.00, 1.00
   "1,000", 0.4, 1.00, 1.00, 1.00
   "1,000", 0.2, 1.00, 1.00, 1.00
   200, 0.67, 0.99, 0.79, 0.73

**Error rates.** The table has the percentage of 200 tables of independent columns that got
any edge, at level 5%. The standard error is 1.5. Holm equals Bonferroni here, and Storey
is within 0.5 of BH.

.. csv-table::
   :header: Rows, Shape, Bonferroni, BH, BY, "Spearman, BH", "Order 1, BH", "Full, BH"

   Independent, 200 × 30, 4.5, 4.5, 1, 3.5, 2, 3
   Independent, 30 × 60, 5.5, 5.5, 0.5, 6, 1, too wide
   AR(0.3), 100 × 30, 3, 3, 0.5, 4, 1.5, 3.5
   AR(0.8), 50 × 30, 0, 0, 0, 0.5, 0, 1
   AR(0.8), 200 × 30, 0.5, 0.5, 0, 1, 0.5, 1
   AR(0.8), "1,000 × 20", 3, 3, 1.5, 3.5, 3, 2.5
   AR(0) and AR(0.9), 200 × 30, 2, 2, 0, 1, 0.5, 2.5
   Band-passed, 200 × 30, 5.5, 5.5, 0, 6.5, 1, 0
   Random walks, 200 × 30, 0, 0, 0, 0, 2.5, 1.5

**Subjects.** A tuned pipeline of ``GraphBuilder``, ``SpectralDensity`` and logistic
regression classifies all of 40 new simulated subjects correctly. In the table, two groups of
15 subjects share one correlation matrix, so the JS test should reject in 5% of studies.
Each figure without the default cut is from 20 studies.

.. csv-table::
   :header: The groups differ in, Estimator, Studies, Rejected, Without the default cut

   Length: 150 and 200 rows, ``GraphicalLassoNetwork(0.15)``, 100, 3%, 50%
   Autocorrelation: 0.4 and 0.6, ``CorrelationNetwork()``, 400, 4.5%, 95%
   Autocorrelation: 0.4 and 0.6, ``GraphicalLassoNetwork()``, 60, 3.3%, 90%

Skewed, ordinal and incomplete tables
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.networks.real_tables`` measures the percentage of 400 tables of
independent columns that got any edge, at level 5%. The standard error is 1.1, and Storey is
within 0.3 of BH. The real tables have each column permuted independently.

.. csv-table::
   :header: Columns, Shape, Bonferroni, BH, "Order 1, BH", "Full, BH"

   Lognormal, 300 × 30, 4.5, 4.5, 2.5, 4.0
   Lognormal, 100 × 100, 4.3, 4.3, 1.3, too wide
   Cauchy, 300 × 30, 4.8, 4.8, 2.8, 3.8
   Cauchy, 100 × 100, 5.5, 5.8, 0.5, too wide
   Overdispersed counts, 300 × 30, 1.0, 1.0, 0.3, 1.3
   90% zeros, 300 × 30, 2.3, 2.5, 1.8, 3.0
   Binary with 3% ones, 300 × 30, 0.5, 0.5, 0.3, 0.5
   Wine, 178 × 13, 2.8, 3.0, 2.0, 4.0
   Breast cancer, 569 × 30, 3.8, 3.8, 3.0, 4.8
   Digits, 400 rows, 5.0, 5.0, 2.8, 3.0
   *E. coli*, 40 × 153, 4.5, 4.5, 0, too wide
   ``bfi``, 300 × 25, 3.0, 3.3, 1.5, 5.0
   20% missing, 60 × 12, 6.0, 6.3, 2.3, 0
   20% missing, 300 × 12, 5.3, 5.3, 3.3, 5.5
   "20% missing, depending on the first column", 300 × 12, 4.0, 4.0, 3.3, 6.5
   "20% missing, AR(0.7)", 300 × 12, 5.3, 5.5, 1.0, 1.8
   "Five levels, polychoric", 100 × 12, 5.0, 5.0, 2.0, 1.5
   "Five levels, polychoric", 500 × 12, 4.8, 4.8, 3.8, 4.3
   "Binary with 15% ones, polychoric", 300 × 12, 1.8, 1.8, 3.8, 0
   "Mixed with gaps, polychoric", 300 × 12, 5.3, 5.3, 3.3, 3.0

When the incomplete and ordinal tables hold a chain of strong edges instead, the error rate of
each test of partial correlations is at most 3.7%.

**Power.** On Gaussian tables of 25 variables and 30, 100 or 300 rows, each estimator finds
as many true edges by default as with ``method="pearson", time_series=False`` (100 tables of
each size, and 25 for the lasso).

**Gaps.** With 20% of the cells missing at random, the default lasso's F1 on the nine planted
settings of 1,000 rows falls by at most 0.004 (2 seeds each). With pairwise correlations in
place of EM's, it falls by up to 0.008.

Comparing networks
~~~~~~~~~~~~~~~~~~

``python -m benchmarks.networks.resampling`` times 999 resamples of ``bfi`` against the same
loop over qgraph's ``EBICglasso``. Only the default test is run in full. Our other loops are
timed on 99 resamples and scaled, and qgraph's on 50, or on one for polychoric correlations.

.. csv-table::
   :header: Job, Estimator, Our seconds, qgraph's seconds, Times faster

   ``NetworkComparisonTest``, The default, 3.3, 44, 14
   ``NetworkComparisonTest``, ``"ebicglasso"``, 28, 44, 1.6
   ``NetworkComparisonTest``, "``""ebicglasso""``, polychoric", 45, 598, 13
   ``bootstrap_edges``, The default lasso, 24, 29, 1.2
   ``bootstrap_edges``, ``"ebicglasso"``, 15, 29, 2.0
   ``bootstrap_edges``, "``""ebicglasso""``, polychoric", 25, 366, 14

With Pearson's correlations, a refit of ``"ebicglasso"`` is 100 lassos of 25 variables, solved
tightly enough to give qgraph's edges. Their compiled sweeps alone take half of its time. The
default lasso does more than qgraph: it takes normal scores, runs EM, and prunes and refits
about 30 graphs.

.. csv-table:: True nulls rejected at level 5%, in percent, with 19 permutations
   :header: Groups, Rows, Tables, Overall, Squared differences, Largest difference, Total strength

   Random splits of ``bfi``, "1,400 and 1,400", 300, 5.7, 5.0, 6.3, 4.0
   Random splits of ``bfi``, "100 and 1,000", 300, 5.3, 5.7, 5.7, 3.3
   Other means and scales, 100 and 100, 500, 5.4, 5.4, 6.8, 5.0
   Other means and scales, "100 and 1,000", 500, 5.0, 5.4, 4.6, 5.0

**Power.** Two groups have 15 edges among 10 variables. With three edges moved and 100 rows
each, the overall test rejects in 78 of 100 tables. With one edge moved it rejects in 39, and
with 250 rows each in 88. In that last case, ``GraphicalLassoNetwork()``, which selects each
group's edges, rejects in 22 of 40.

**Coverage.** The bootstrap's 95% intervals of correlations cover the truth 95% of the time
for 500 independent rows, and 93% and 91% of the time for AR(0.5) and AR(0.8) series (20
tables of 20 variables, with 199 resamples).

The joint graphical lasso
~~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.networks.joint`` times skgraphstat through ``fit`` at its default
tolerance, which reaches the optimal objective to a relative error below :math:`10^{-7}`.
gglasso 0.3.1 is given the correlation matrices, and is stopped at its first iterate within
:math:`10^{-5}`.

.. csv-table::
   :header: Problem, Variables, Groups, Penalty, Edges, Our ms, Times faster

   Breast cancer, 30, 2, fused, 183, 3.5, 7.6
   Planted, 30, 5, group, 200, 1.8, 3.5
   Planted, 100, 3, group, "1,936", 13, 3.7
   *E. coli*, 153, 2, fused, "1,667", 28, 24
   Factors, 200, 4, group, "4,611", 121, 11
   Planted, 300, 2, fused, "2,132", 21, 16
   Planted, 500, 3, group, "1,876", 53, 23
   Planted, "1,000", 2, fused, "5,547", 177, 29
   Geometric mean, , , , , , 11

**Convergence.** The single lasso's first 300 hard problems are cut into 2 to 5 groups. The
median takes about 0.1 s and the slowest 35 s, and 299 converge. The other has 44 nearly
collinear variables, groups of 5 to 9 rows and an ``alpha`` of :math:`10^{-5}`. It reaches
``max_iter``, and warns. Collinear variables also slow the default search, which takes 7 s on
the breast cancer data by class.

.. csv-table:: Mean F1 by default over 4 tables, where groups share 80% of their edges
   :header: Variables, Rows, Margin, Separate fits, Fused, Group

   30, 2 × 100, 0.4, 0.69, 0.86, 0.84
   100, 2 × 100, 0.4, 0.49, 0.77, 0.69
   50, 4 × 100, 0.4, 0.53, 0.89, 0.77
   50, 2 × 100, 0.1, 0.72, 0.88, 0.83
   50, "2 × 1,000", 0.4, 1.00, 0.99, 1.00

With few rows the joint fit is the better one. With many, it keeps a few false edges.
