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
   * - ``GIC(g, model, p)``
     - ``GraphParameterEstimator(model).fit(g).kl_profile([p])``
   * - ``graph.model.selection(g)``
     - ``SpectralModelSelector().fit(g).results_``; add ``criterion="kl"`` to rank by KL
   * - ``graph.takahashi.test(a, b)``
     - ``JSBootstrapTest().fit(a + b, groups)``; add ``studentize=False`` for R's statistic
   * - ``anogva(graphs, labels)``
     - ``JSBootstrapTest().fit(graphs, labels)``, then ``pairwise()``
   * - ``sp.anogva(graphs, model)``
     - ``parameter_test(graphs, model)``
   * - ``graph.cor.test(a, b)``
     - ``graph_correlation(a, b)``
   * - ``graph.acf(graphs)``
     - ``graph_autocorrelation(graphs)``
   * - ``graph.cem(graphs, model, k)``
     - ``GraphMixture(k, model=model).fit(graphs)``
   * - ``graph.dist(graphs)``
     - ``spectral_distances(graphs)``
   * - ``graph.hclust``, ``graph.kmeans``, ``graph.mult.scaling``
     - scikit-learn on those distances or on the densities:
       :ref:`sphx_glr_auto_examples_methods_plot_clustering_graphs.py`

Pass ``weight=None`` to ignore edge weights. JS divergences agree with statGraph's when
it uses a wide, fine grid. On its default grid they can differ by a third. Our p-values count the
observed statistic among the resamples, so they are never 0.
