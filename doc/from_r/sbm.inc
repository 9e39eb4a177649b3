blockmodels
-----------

blockmodels' own ICL is computed on soft memberships, and is lower than ``icl_`` would
be for the same labels. Covariates, Gaussian weights and its latent block model for
rectangular matrices have no counterpart.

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
   * - ``explore_max =``, ``ncores =``
     - ``max_clusters=``, ``n_jobs=``
   * - ``m$ICL``, ``Q <- which.max(m$ICL)``
     - ``sbm.results_["icl"]``, ``sbm.n_clusters_``
   * - ``Z <- m$memberships[[Q]]$Z``
     - ``sbm.memberships_``
   * - ``apply(Z, 1, which.max)``
     - ``sbm.labels_``, numbered from 0 in order of decreasing size
   * - ``m$memberships[[Q]]$alpha``
     - ``sbm.proportions_``
   * - ``m$model_parameters[[Q]]$pi`` or ``$lambda``
     - ``sbm.connectivity_``
   * - ``m$memberships[[3]]``
     - ``SBMClusterer(n_clusters=3).fit(A)``
   * - ``m$prediction(Q)``
     - ``sbm.tie_probability(pairs)``
