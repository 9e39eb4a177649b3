ergm
----

Paste the formula as a string. :doc:`/methods/ergm_terms` lists the terms.

.. list-table::
   :header-rows: 1

   * - R
     - skgraphstat
   * - ``summary(net ~ edges + triangle)``
     - ``ergm.statistics(graph, "edges + triangle")``
   * - ``summary(draws ~ edges)``, for a list of simulated networks
     - ``ergm.statistics(draws, "edges", each=True)``
   * - ``edgecov(distance)``, with an R variable
     - ``LogisticERGM(formula, variables={"distance": matrix})``
   * - ``ergm(Networks(nets) ~ N(~edges, ~log(n)))``
     - ``LogisticERGM("N(~edges, ~log(n))").fit(graphs)``
   * - ``fit <- ergm(net ~ edges + mutual)``
     - ``fit = LogisticERGM("edges + mutual").fit(graph)``
   * - ``estimate = "MPLE"``, ``offset.coef =``
     - ``method="mple"``, ``offset_coef=``
   * - ``constraints = ~bd(maxout = 4)``
     - ``constraints="bd(maxout=4)"``
   * - ``target.stats = c(250, 180)``
     - ``fit(graph, target_stats=[250, 180])``
   * - ``network(x, bipartite = TRUE)``
     - ``as_graph(x, bipartite=True)``
   * - ``control.ergm(seed =, parallel =, MCMLE.maxit =)``
     - ``random_state=``, ``n_jobs=``, ``max_iter=``
   * - ``summary(fit)``, ``confint(fit)``
     - ``fit.summary()``
   * - ``coef``, ``vcov``, ``logLik``, ``AIC``, ``BIC``
     - ``coef_``, ``covariance_``, ``loglik_``, ``aic_``, ``bic_``
   * - ``simulate(fit, nsim = 10)``
     - ``fit.sample(10)``
   * - ``simulate(net ~ edges, coef = -2)``
     - ``LogisticERGM("edges").sample(coef=[-2], graph=graph)``
   * - ``gof(fit)``, and its ``plot``
     - ``fit.goodness_of_fit()``, ``plotting.plot_ergm_goodness_of_fit``
   * - ``mcmc.diagnostics(fit)``
     - ``fit.diagnostics()``, ``plotting.plot_ergm_traces``
   * - ``predict(fit)``
     - ``fit.predict_proba(Dyads(graph))``
   * - ``ergmMPLE(net ~ triangle)``
     - ``ChangeStatistics("triangle").fit_transform(Dyads(graph))``
   * - ``net[i, j] <- NA``
     - NaN in the adjacency matrix
   * - ``gof(fit, GOF = ~dspartners + triadcensus)``
     - ``fit.goodness_of_fit(statistics=["dsp", "triadcensus"])``
   * - ``tergm(nets ~ Form(~edges) + Diss(~edges), estimate = "CMLE")``
     - ``TemporalERGM("Form(~edges) + Diss(~edges)").fit(waves)``
   * - ``stergm(nets, formation = ~a, dissolution = ~b, estimate = "CMLE")``
     - ``TemporalERGM("Form(~a) + Persist(~b)").fit(waves)``
   * - ``NetSeries(nets)``
     - ``ergm.transitions(waves)``
   * - ``texreg(list(first, second))``
     - ``ergm.compare_models([first, second]).to_latex()``
   * - ``ergm.AME(fit, "x")``, from ergMargins
     - ``fit.marginal_effects()``

Collinear terms are an error here, where ergm warns, and so is a model with a second
phase that ergm's chains miss. As in ergm, ``levels=`` restricts
``triangle`` to those levels, whereas ``ttriple``, ``ctriple``, ``kstar`` and ``degree``
with homophily count all the other levels as one more. A few statistics differ on purpose:

- ``ttriple`` and ``ctriple`` with ``diff=TRUE`` and a single level count that level's
  triples. ergm adds those among the other levels.
- Text in ``nodemix(levels2="a.b")`` picks that cell. ergm recycles it as a label over
  all the cells, and so counts every tie under that name.
- On a list of graphs, every term is summed over the graphs, as inside ``N``. Outside
  ``N``, ergm.multi takes them as one graph, which changes ``meandeg``, ``density``,
  ``dsp(0)`` and the triad census.
- The offsets of ``N`` are listed among the coefficients, each fixed at 1.
- Names spell a number such as 100000 or 0.0001 in full, where R writes ``1e+05``.
- ``esp``, ``nsp``, ``gwesp`` and ``gwnsp`` with ``type="RTP"`` follow their definition.
  ergm 4.12.0 agrees with ``cache.sp = FALSE``, and otherwise gives other values, by a
  `fault in its cache <https://github.com/statnet/ergm/pull/656>`_.
