   * - ``SBMClusterer``
     - 5,000 blocks by description length, and otherwise 1,000; 2\ :sup:`29` nodes × blocks;
       counts up to 10\ :sup:`12`. Belief propagation tries up to 2\ :sup:`28` edges × blocks.
       An unobserved pair costs as much as an edge
     - By ICL, edges × blocks + nodes × blocks² + blocks⁴. By description length, edges for
       each cycle of the search. Edges × blocks² for belief propagation
     - edges + nodes × blocks + blocks²; edges × blocks for belief propagation
   * - ``SBMClusterer(covariates=...)``
     - 5,000,000 pairs of nodes
     - pairs × (blocks + covariates²)
     - pairs × covariates
   * - ``SBMClusterer.sample``
     - 2\ :sup:`30` nodes and edges in all. A Gaussian model of a sparse graph may have
       40,000,000 pairs
     - nodes × blocks + edges; pairs with Gaussian weights or covariates
     - The same
