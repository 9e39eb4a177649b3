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
   * - The model ``"ER"``
     - ``"gilbert"``. Our ``"erdos_renyi"`` fixes the number of edges.
   * - ``GIC(g, model, p)``
     - ``GraphParameterEstimator(model).fit(g).kl_profile([p])``
   * - ``graph.model.selection(g)``
     - ``SpectralModelSelector().fit(g).results_``; add ``criterion="kl"`` to rank by KL
   * - ``graph.takahashi.test(a, b)``
     - ``JSBootstrapTest().fit(a + b, groups)``; add ``resampling="bootstrap"`` and
       ``studentize=False`` for R's test
   * - ``anogva(graphs, labels)``
     - ``JSBootstrapTest().fit(graphs, labels)``, then ``pairwise()``
   * - ``sp.anogva(graphs, model)``
     - ``parameter_test(graphs, model)``, which refuses a model that does not fit
   * - ``graph.cor.test(a, b)``
     - ``graph_correlation(a, b)``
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

statGraph's Watts-Strogatz model rewires both ends of an edge, and ours one end, as networkx does.
Our estimate is therefore about twice its own: 0.297 where it has 0.15. Spearman's p-value is exact
for short series in both. Where half the eigenvalues are equal, as in stars and cliques, our
:doc:`bandwidth </methods/spectral_density>` is narrower than R's.

Pass ``weight=None`` to ignore edge weights. JS divergences agree with statGraph's when
it uses a wide, fine grid. On its default grid they can differ by a third. Our p-values count the
observed statistic among the resamples, so they are never 0.
