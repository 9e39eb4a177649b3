glasso, huge and qgraph
-----------------------

``net`` is a fitted :class:`~skgraphstat.GraphicalLassoNetwork`. Its penalty applies to the
correlation matrix, so it matches R where R is given ``cor(X)``. Unlike ``glasso``,
``glassopath`` and ``huge``, it does not penalise the diagonal by default. The numerical
results below were checked against glasso 1.11, huge 1.5, qgraph 1.9.8, lavaan 0.7 and psych
2.6.

.. list-table::
   :header-rows: 1

   * - R
     - skgraphstat
   * - ``glasso(cor(X), rho)``
     - ``GraphicalLassoNetwork(rho, penalize_diagonal=True).fit(X)``
   * - ``glasso(R, rho, penalize.diagonal=FALSE)``
     - ``GraphicalLassoNetwork(rho, covariance="precomputed").fit(R)``
   * - ``glasso(R, rho, zero=pairs)``
     - A matrix as ``alpha``, with ``np.inf`` at those pairs
   * - ``fit$wi``, ``fit$w``
     - ``net.precision_``, ``net.covariance_``, but in the data's units: they equal R's if
       the columns have a variance of 1
   * - ``glassopath(R, rholist)``, ``huge(X, lambda, method="glasso")``
     - ``GraphicalLassoNetwork(alphas=[...], penalize_diagonal=True,
       method="pearson", time_series=False).fit(X)``: ``path_`` and
       ``path_partial_correlations_``
   * - ``huge.select(fit, criterion="ebic", ebic.gamma=0.5)``
     - ``GraphicalLassoNetwork("ebicglasso", gamma=0.5, alphas=[...],
       penalize_diagonal=True)``, with ``fit$lambda`` as ``alphas``. huge's scores are lower
       than ours at the largest penalties, so it may choose another there. Our default,
       ``"ebic"``, scores the unpenalised refit, and keeps fewer edges.
   * - ``huge.select(fit, criterion="stars", stars.thresh=0.1, rep.num=20)``
     - ``GraphicalLassoNetwork("stars", instability=0.05, n_subsamples=20, alphas=[...],
       penalize_diagonal=True, method="pearson")``: huge's variability is twice the
       instability
   * - ``selected$refit``, ``selected$opt.lambda``
     - ``net.adjacency_``, ``net.alpha_``
   * - ``EBICglasso(cor(X, use="pairwise"), nrow(X), gamma=0.5)``
     - ``GraphicalLassoNetwork("ebicglasso", gamma=0.5).fit(X).partial_correlation_``,
       whose diagonal is 1
   * - ``EBICglasso(R, n)``
     - The same with ``covariance="precomputed", n_samples=n``, fitted to ``R``
   * - ``EBICglasso`` of polychoric correlations
     - ``GraphicalLassoNetwork("ebicglasso", method="polychoric").fit(X)``
   * - ``lavCor(X, ordered=items, missing="pairwise")``, ``psych::polychoric(X)``
     - ``CorrelationNetwork("polychoric").fit(X).correlation_``
   * - ``huge.npn(X)``
     - ``GraphicalLassoNetwork(method="nonparanormal")``
   * - ``huge(X, 0.3, method="ct")``
     - ``CorrelationNetwork(threshold=0.3)``
   * - ``p.adjust(p, "BH")`` on the p-values of ``cor.test``, which uses Student's t
     - ``CorrelationNetwork("pearson", test="student", time_series=False).fit(X).edges_``
   * - The same on Fisher's z, as in Kolaczyk and Csárdi's book
     - The same with ``test="fisher"``
   * - ``plot(fit)``
     - ``plotting.plot_lasso_path(net)``, ``plotting.plot_network(net)``

bootnet, NetworkComparisonTest and JGL
--------------------------------------

These take one table with the rows of all groups, and each row's group.
:doc:`/methods/networks_compared` explains the defaults. These rows give the corresponding
method, and have not been checked against R's output.

.. list-table::
   :header-rows: 1

   * - R
     - skgraphstat
   * - ``bootnet(X, nBoots=1000, default="EBICglasso")``
     - ``bootstrap_edges(GraphicalLassoNetwork("ebicglasso", method="pearson"), X,
       n_resamples=1000)``
   * - ``plot(boots, order="sample")``
     - ``plotting.plot_edge_intervals(edges)``
   * - ``NCT(X1, X2, it=1000, test.edges=TRUE)``
     - ``NetworkComparisonTest(n_resamples=1000).fit(X, groups)``. Pass
       ``GraphicalLassoNetwork("ebicglasso", method="pearson")`` for R's estimator, which
       has less power.
   * - ``NCT(X1, X2, paired=TRUE)``
     - ``fit(X, groups, strata=subjects)``
   * - ``nwinv.pval``, ``glstrinv.pval``, ``einv.pvals``
     - The rows "largest difference" and "total strength" of ``results_``; ``edges_``
   * - ``JGL(Y, penalty, lambda1, lambda2)``
     - ``JointGraphicalLasso(lambda1, lambda2, penalty=penalty).fit(X, groups)``, which
       standardises each group, weights it by its size and never penalises the diagonal
   * - ``fit$theta``
     - ``joint.precisions_``, in the data's units
