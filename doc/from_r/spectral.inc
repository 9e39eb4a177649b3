statGraph
---------

.. list-table::
   :header-rows: 1

   * - R
     - skgraphstat
   * - ``graph.spectral.density(g)``
     - ``SpectralDensity().fit(g)``: ``grid_`` and ``density_``
   * - ``graph.entropy(g)``
     - ``spectral_entropy(g)``
   * - ``graph.param.estimator(g, "WS")``
     - ``GraphParameterEstimator("watts_strogatz").fit(g).parameter_``; add
       ``method="kl"`` for the least KL divergence
   * - The models ``"ER"``, ``"GRG"`` and ``"KR"``
     - ``"gilbert"``, ``"geometric"`` and ``"k_regular"``. Our ``"erdos_renyi"`` fixes the number
       of edges.
   * - The models ``"WS"`` and ``"BA"``
     - ``"watts_strogatz"`` and ``"barabasi_albert"``, whose parameters differ as described below
   * - ``GIC(g, model, p)``
     - ``GraphParameterEstimator(model).fit(g).kl_profile([p])``
   * - ``graph.model.selection(g)``
     - ``SpectralModelSelector().fit(g).results_``; add ``criterion="kl"`` to rank by KL
   * - ``graph.takahashi.test(a, b)``
     - ``JSBootstrapTest().fit(a + b, groups)``; add ``resampling="bootstrap"`` and
       ``studentize=False`` for R's test
   * - ``anogva(graphs, labels)``
     - ``JSBootstrapTest().fit(graphs, labels)``; add ``studentize=False`` for R's test. Its
       statistic is our ``js_divergence_``.
   * - ``sp.anogva(graphs, model)``
     - ``parameter_test(graphs, model)``, which refuses a model that does not fit
   * - ``graph.cor.test(a, b)``
     - ``graph_correlation(a, b)``; add ``time_series=False`` for R's test, which takes the pairs
       as independent
   * - ``graph.acf(graphs)``
     - ``graph_autocorrelation(graphs)``
   * - ``graph.cem(graphs, model, k)``
     - ``GraphMixture(k, model=model).fit(graphs)``
   * - ``graph.dist(graphs)``
     - ``spectral_distances(graphs) ** 2``. R gives the JS divergence, and we its square root,
       which is a metric.
   * - ``graph.hclust``, ``graph.kmeans``, ``graph.mult.scaling``
     - scikit-learn on those distances or on the densities:
       :ref:`sphx_glr_auto_examples_methods_plot_clustering_graphs.py`

statGraph draws its graphs with igraph, and our models follow networkx. igraph's Watts-Strogatz
model rewires each end of an edge with probability :math:`p`, so our estimate is about
:math:`1 - (1 - p)^2`, or nearly twice statGraph's: 0.28 where it has 0.15. igraph's Barabási-Albert
model adds 1 to each node's power of its degree. Its exponent 1 is about our 0.7 with one link for
each new node, and our 0.9 with four.

Spearman's p-value is exact for short series in both. Where half the eigenvalues are equal, as in
stars and cliques, our :doc:`bandwidth </methods/spectral_density>` differs from R's.

Pass ``weight=None`` to ignore edge weights. JS divergences agree with statGraph's when
it uses a wide, fine grid. On its default grid they can differ by a third. Our p-values count the
observed statistic among the resamples, so they are never 0.
