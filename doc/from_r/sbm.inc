blockmodels
-----------

blockmodels' own ICL is computed on soft memberships, and is lower than ``icl_`` would
be for the same labels.

.. list-table::
   :header-rows: 1

   * - R
     - skgraphstat
   * - ``m <- BM_bernoulli("SBM_sym", A); m$estimate()``
     - ``sbm = SBMClusterer().fit(A)``
   * - ``BM_bernoulli("SBM", A)``
     - The same: an asymmetric matrix is directed
   * - ``BM_poisson("SBM", A)``
     - ``SBMClusterer(distribution="poisson")``
   * - ``BM_gaussian("SBM", A)``
     - ``SBMClusterer(distribution="gaussian")``
   * - ``BM_bernoulli("LBM", table)``
     - ``SBMClusterer().fit(as_graph(table, bipartite=True))``
   * - ``BM_bernoulli_covariates("SBM", A, list(D))``, and ``BM_poisson_covariates``
     - ``SBMClusterer(covariates=["D"]).fit(as_graph(A, pair_data={"D": D}))``, with
       ``distribution="poisson"`` for counts
   * - ``explore_max =``, ``ncores =``
     - ``max_clusters=``, ``n_jobs=``
   * - ``m$ICL``, ``Q <- which.max(m$ICL)``
     - ``sbm.results_["icl"]``, ``sbm.n_clusters_``
   * - ``Z <- m$memberships[[Q]]$Z``
     - ``sbm.memberships_``
   * - ``apply(Z, 1, which.max)``
     - ``sbm.labels_``, numbered from 0 in order of decreasing size
   * - ``colMeans(Z)``
     - ``sbm.proportions_``
   * - ``$Z1`` and ``$Z2`` of an LBM's memberships
     - ``sbm.memberships_`` has them on its diagonal, rows first. ``sbm.row_labels_`` and
       ``sbm.column_labels_`` are the likeliest blocks
   * - ``m$model_parameters[[Q]]$pi``, ``$lambda`` or ``$mu``
     - ``sbm.connectivity_``. For an LBM, its part from blocks of rows to blocks of columns
   * - ``m$model_parameters[[Q]]$sigma2``
     - ``sbm.dispersion_``
   * - ``m$model_parameters[[Q]]$beta``
     - ``sbm.coef_``
   * - ``m$memberships[[3]]``
     - ``SBMClusterer(n_clusters=3).fit(A)``
   * - ``m$prediction(Q)`` for binary ties
     - ``sbm.tie_probability(pairs)``
   * - ``m$prediction(Q)`` for weights, without covariates
     - ``sbm.memberships_ @ sbm.connectivity_ @ sbm.memberships_.T``
