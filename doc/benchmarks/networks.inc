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

   Breast cancer, 30, 0.1, 151, 0.65, 1.2 (1.4), misses
   Breast cancer, 30, 0.01, 280, 2.3, 3.9 (5.7), crashes
   Digits, 61, 0.05, 572, 1.5, 1.8 (0.91), 142
   Random, 100, 0.1, 198, 0.72, 1.6 (0.89), 429
   *E. coli*, 153, 0.5, "1,096", 3.2, 3.7 (2.9), misses
   *E. coli*, 153, 0.2, "1,483", 7.2, 4.7 (5.8), crashes
   *E. coli*, 153, 0.05, "2,685", 24, 6.4 (8.6), crashes
   "Random, dense", 200, 0.02, "11,500", 33, 2.8 (1.5), 15
   Factors, 452, 0.1, "9,401", 74, 10 (6.0), crashes
   Grid, "1,024", 0.15, "2,838", 99, 2.4 (2.7), over 101
   Chain, "2,000", 0.2, "2,224", 191, 2.2 (2.1), over 52
   Geometric mean, , , , , 3.1 (2.7), 98

On the three problems that take about a millisecond, skgraphstat is less than twice as fast
as glassoFast. A third of that time goes to checking the input and the optimality
conditions.

``alpha="cv"`` is 50 to 88 times faster than ``GraphicalLassoCV`` on three simulated tables
of 50 to 100 variables. On the breast cancer data it is 9 times faster, and chooses 0.0001
where scikit-learn, whose solver fails at small penalties there, chooses 0.2.

.. csv-table:: 20,000 variables and 100 samples, with 1% of pairs as edges
   :header: Job, Seconds, Peak GB

   ``numpy.corrcoef``, 7.3, 3.5
   ``CorrelationNetwork()``, 4.2, 0.71
   ``CorrelationNetwork(density=0.01)``, 3.6, 0.56
   ``CorrelationNetwork()`` on AR(0.5) series, 6.5, 0.70

``PartialCorrelationNetwork()`` takes 6.2 s on 2,000 variables and 200 samples.

``python -m benchmarks.networks.accuracy`` measures the rest.

**Convergence.** None of 1,000 hard problems fails. They have up to 60 variables, and
each has one difficulty: more variables than samples, low rank, nearly collinear columns,
equal columns, or scales from :math:`10^{-8}` to :math:`10^8`. They are fitted with the
default alpha, or with a fixed one as small as :math:`10^{-5}`.
Each result is symmetric, positive definite, and optimal to within 0.5% of its alpha. The
slowest takes 1 s.

**Recovery.** The table has the default graphical lasso's mean F1 on planted graphs of 100
variables, over 20 seeds, and in brackets that with ``prune=True``. Edge weights are about
1, and the margin is the precision matrix's smallest eigenvalue: a smaller one means
stronger dependence. At 1,000 samples the best penalty on the path is at most 0.02 better
than the default; at 200 it is up to 0.11 better.

.. csv-table::
   :header: Samples, Margin, Chain, Grid, Random

   "1,000", 0.67, 1.00 (1.00), 0.97 (1.00), 0.99 (1.00)
   "1,000", 0.4, 1.00 (1.00), 0.93 (1.00), 0.96 (1.00)
   "1,000", 0.2, 0.96 (1.00), 0.85 (1.00), 0.90 (0.99)
   200, 0.67, 0.96 (0.97), 0.74 (0.74), 0.73 (0.73)

**Error rates.** The table has the percentage of 400 tables of independent columns that got
any edge, at level 5%. The standard error is 1.1. Holm equals Bonferroni here, and Storey
is within 0.3 of BH.

.. csv-table::
   :header: Rows, Shape, Bonferroni, BH, BY, "Spearman, BH", "Order 1, BH", "Full, BH"

   Independent, 200 × 30, 5.3, 5.3, 1.5, 4.5, 3.8, 4.8
   Independent, 30 × 60, 4.5, 4.8, 0.5, 5.8, 0.5, too wide
   AR(0.3), 100 × 30, 2.5, 2.5, 0.5, 3.5, 1.0, 2.3
   AR(0.8), 50 × 30, 0, 0, 0, 0.3, 0, 1.0
   AR(0.8), 200 × 30, 1.0, 1.3, 0, 1.3, 0.8, 1.3
   AR(0.8), "1,000 × 20", 3.0, 3.0, 0.8, 4.3, 2.5, 2.5
   AR(0) and AR(0.9), 200 × 30, 1.8, 1.8, 0, 1.3, 1.3, 1.8
   Band-passed, 200 × 30, 5.0, 5.0, 0.3, 5.8, 1.0, 1.5
   Random walks, 200 × 30, 0, 0, 0, 0, 0.5, 0.5

**Subjects.** A tuned pipeline of ``GraphBuilder``, ``SpectralDensity`` and logistic
regression classifies all of 40 new simulated subjects correctly. When two groups share one
covariance matrix but have tables of 150 and 200 rows, the JS test rejects in 3.5% of 400
studies. With ``n_samples=None``, which does not cut the tables, it rejects in 48% of 100.
