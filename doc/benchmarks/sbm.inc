Block models
------------

``python -m benchmarks.sbm.speed 30`` fits with the number of blocks unknown, against
graph-tool 2.98's ``minimize_blockmodel_dl`` and sparsebm 1.6.7's ``ModelSelection``. A ratio is the
peer's CPU time over ours. Peers are stopped at 30 s, which makes the ratio a lower bound
and leaves their ARI unknown.

.. csv-table::
   :header: Graph, Our seconds, graph-tool, sparsebm, Fit

   "fblog, 192 nodes", 0.17, 0.4, 24, ICL -3654.8; graph-tool -3726.6; sparsebm -3736.5
   "polblogs, 1,222 nodes", 0.66, 3.1, > 45, "ICL -49,637; graph-tool -50,388"
   "2,000 nodes, 4 blocks", 0.11, 55, > 260, ARI 0.980; graph-tool 0.980
   "2,000 nodes, 10 unequal blocks", 0.17, 72, > 170, ARI 0.994; graph-tool 0.997
   "5,000 nodes, 20 blocks", 0.19, > 160, > 160, ARI 1.000
   "10,000 nodes, 2 faint blocks", 0.34, 42, > 88, ARI 0.335; graph-tool 0
   "20,000 nodes, 10 blocks", 0.31, > 96, > 96, ARI 0.998

On the unequal blocks, ICL prefers nine to the planted ten, which graph-tool finds.
On a graph as small as fblog, graph-tool is twice as fast. Our search uses the extra time
to reach a better ICL, which is not graph-tool's objective. Many faint blocks are slow,
since belief propagation costs the square of their number for each edge. Twenty blocks on
10,000 nodes of degree 20, with 29% of ties inside blocks, take 27 s and reach ARI 0.70;
ICL alone takes 0.8 s and reaches 0.02.

``python -m benchmarks.sbm.scale`` finds the ten blocks of a million nodes and ten million
edges, with ARI 0.998, in 16 s and 1.3 GB. That is 14 times the time for a tenth of the
size, which fits in the processor's cache.

``python -m benchmarks.sbm.accuracy`` uses default settings and ten seeds.

.. list-table::
   :header-rows: 1

   * - Task
     - Result
   * - Worst ICL on real graphs
     - fblog -3659.9 (R's blockmodels 1.1.5: -3666.2); football -1600.9 (-1605.2);
       polblogs -49,630; email-Eu-core -46,229
   * - polblogs, two degree-corrected blocks
     - ARI with the parties at least 0.804
   * - Planted graphs of eleven kinds
     - The right number on 109 of 110, and a better ICL than the planted labels' on the
       other. ARI at least 0.99
   * - Planted graphs with extreme hubs (Pareto shape 1.5)
     - The right number on 4 of 10; the rest have another number and a better ICL. ARI
       at least 0.97
   * - Erdős-Rényi graphs of nine kinds
     - One block on 900 of 900
   * - 10,000 nodes, 2 faint blocks
     - Two blocks each time; stated confidence 0.787, accuracy 0.790
   * - 3 faint blocks
     - The right number on 9 of 10. The mean stated confidence is 0.74 and the mean
       accuracy 0.71; on the worst graph they differ by 0.31
   * - ``GridSearchCV`` over ``n_clusters``
     - The planted number on 10 of 10 plain, 10 of 10 directed and 9 of 10 heavy-tailed
       graphs
   * - ``GridSearchCV`` over ``degree_corrected``
     - Right on 10 of 10 plain and 10 of 10 heavy-tailed graphs

Weights, two modes and covariates
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.sbm.weights`` fits four models to the fungi and trees of Vacher,
Piou and Desprez-Loustau (2008), with ten seeds each. The labels of R's blockmodels 1.1.5
are scored by our ICL. Its times were recorded in an earlier run, so the ratios are
approximate.

.. csv-table::
   :header: Model, Our worst ICL, That of blockmodels' labels, Our median seconds, blockmodels' time over ours

   Two-mode, -1616.31, -1616.31, 0.057, 64
   Poisson, -1531.35, -1537.69, 0.034, 39
   Gaussian, -482.99, -509.46, 0.051, 26
   Poisson with three covariates, -1393.92, -1395.28, 0.073, 18

.. csv-table::
   :header: Task, Result

   "Independent weights on 15 to 120 nodes, for each of the five distributions", "One block on 100 of 100, with no warning"
   Three clear planted blocks, ARI 1 on 20 of 20 for each distribution
   "Les Misérables, with its weights shuffled over all pairs", "One block on 20 of 20 as negative binomial. Poisson finds up to 11, and always warns"
   Correlations of 60 unrelated variables as Gaussian, "One block on 16 of 20 with 300 rows. Two or three blocks on all 20 with 60 rows"
   "50,000 rows by 20,000 columns, a million edges, ten blocks of each", "ARI of the rows above 0.999, in 1.9 s and 0.46 GB; with degree correction 4.5 s and 0.57 GB"
   "Counts with a covariate on 3,162 nodes, which is the limit", "ARI 1, and a coefficient of -5.01 for -5, in 25 s and 1.7 GB"

Link prediction
~~~~~~~~~~~~~~~

``python -m benchmarks.sbm.links`` hides a tenth of the pairs, and gives the mean AUC of
``tie_probability`` over three splits. The Adamic-Adar index is scored on the same splits.

.. csv-table::
   :header: Graph, Default, Degree-corrected, Adamic-Adar

   fblog, 0.929, 0.940, 0.917
   football, 0.886, 0.858, 0.836
   polblogs, 0.951, 0.954, 0.918
   email-Eu-core, 0.952, 0.957, 0.945
   Yeast proteins, 0.952, 0.953, 0.888
   Lazega's lawyers, 0.875, 0.887, 0.876
   Faux Mesa High, 0.792, 0.777, 0.729
   **Mean**, **0.905**, **0.904**, **0.873**
