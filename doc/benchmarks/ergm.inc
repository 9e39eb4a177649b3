Exponential random graph models
-------------------------------

``python -m benchmarks.ergm.speed`` times the Monte Carlo MLE, log-likelihood included,
against ergm 4.12.0, each at its defaults on one core.

.. csv-table:: CPU seconds
   :header: Model, Nodes, Ours, ergm, Ratio

   "Florentine marriages, ``triangle``", 16, 0.02, 0.38, 20
   "Sampson, ``mutual``", 18, 0.04, 0.37, 8.3
   "Sampson, ``gwesp``", 18, 0.06, 0.87, 14
   "Kapferer, ``gwesp`` and ``gwdsp``", 39, 0.39, 5.5, 14
   "Lazega, ``gwesp``", 36, 0.30, 7.2, 24
   "Lazega, estimated decay", 36, 0.28, 9.6, 35
   "Lazega, unobserved pairs", 36, 0.36, 7.1, 20
   "Mesa, ``gwesp``", 205, 0.56, 9.8, 17
   "Magnolia, ``gwesp``", "1,461", 1.6, 24.0, 15
   "Simulated, directed, ``gwesp``", 400, 0.92, 11.2, 12
   "Dixon, directed, ``gwidegree``", 248, 1.2, 38.7, 33

The geometric mean is 20 over the models where ergm takes more than a second. Our Monte
Carlo error is at most 0.032 standard errors. ergm reports 0.033 to 0.064, and an error
as large as ours or larger for the log-likelihood.

``python -m benchmarks.ergm.accuracy`` fits the first nine on five seeds. Against long runs
of ergm, or the mean of its fits, the largest differences are 0.07 standard errors
in a coefficient, 6% in a standard error, and 0.61 in a log-likelihood (0.74 for
Magnolia). On simulated 80-node graphs, the MPLE's standard errors are 1.01 to 1.08
times its sampling standard deviation (1,000 graphs), and 0.90 to 1.29 times with a
fifth of the pairs unobserved (100 graphs).

``python -m benchmarks.ergm.constrained`` compares two-mode, constrained and
target-statistic fits with ergm's, Sampson's three waves with tergm's, and 318 Belgian
households with ergm.multi's. R's Monte Carlo errors are up to 2.7 times ours here, and up
to 7 times for the log-likelihood. So the last column times our fit again, at the least
``effective_size`` at which neither error is greater than R's. The households are fitted
exactly.

.. csv-table:: CPU seconds
   :header: Model, Nodes, Ours, R, Ratio, At R's error

   "Davis, ``b1star``", 32, 0.03, 0.27, 10, 6.4
   "Davis, ``gwb2degree`` and ``b1dsp``", 32, 0.04, 0.79, 20, 17
   "Fungi and trees, ``b1degree``", 205, 1.1, 5.1, 4.5, 4.8
   "Fungi and trees, ``gwb1degree``", 205, 0.45, 1.5, 3.3, 10
   "The same, given ``b2degrees``", 205, 0.64, 0.58, 0.92, 3.0
   "Mesa, ``gwesp`` given ``edges``", 205, 0.91, 6.5, 7.2, 26
   "Mesa, ``gwesp`` given ``degrees``", 205, 3.7, 13.4, 3.6, 15
   "Mesa, ``gwesp`` given ``blocks``", 205, 0.32, 4.9, 16, 19
   "Mesa, ``gwesp`` given ``bd``", 205, 3.5, over 30, over 8.6, over 8.6
   "Lazega, ``gwesp`` given ``edges``", 36, 0.62, 1.8, 3.0, 12
   "Lazega, ``gwesp`` given ``degrees``", 36, 0.98, 2.6, 2.7, 12
   "Sampson, ``mutual`` given ``odegrees``", 18, 0.15, 0.42, 2.8, 5.7
   "Sampson's third wave, ``gwesp`` given ``bd``", 18, 0.17, 0.87, 5.1, 13
   "Target statistics, ``concurrent``", 500, 0.07, 0.49, 6.8, 12
   "Waves, ``mutual``", 18, 0.14, 0.60, 4.2, not timed
   "Waves, ``mutual``, ``nodematch`` and ``gwesp``", 18, 0.20, 4.8, 24, 27
   "Households, ``kstar`` and ``triangle`` by size", up to 7, 0.77, 36.0, 47, 47
   "Households, weekday and ``gwesp``", up to 7, 0.72, 9.5, 13, 13

Over the eleven models that take R more than a second, the geometric mean is 7.8 at the
defaults and 14.9 at R's error. R was stopped after 30 s on Mesa with ``bd``, which counts
as that time against our default fit. Over three seeds, the standard errors are within 14%
of those of one fit by R. The coefficients are within 0.19 standard errors, except for
Lazega given ``edges``. There they are 0.25 from R's one fit, and 0.08 from the mean of ten.

Neither program fits ``gwb1degree`` and ``gwb2degree`` together, with decays of 1, to the
fungi and trees. The model has a phase of empty graphs: we call it degenerate, and ergm
stops because its sample is constant (three and four seeds).

``python -m benchmarks.ergm.degeneracy`` fits 22 formulas near degeneracy on ten seeds,
20 of them with ``triangle``, ``ttriple`` or ``kstar``. Eight converge on every seed, and
the other 14 are called degenerate on every seed. No log-likelihood is above the bound
that the empty or the complete graph puts on it. On graphs of seven nodes, all 72 fits of
three such formulas converge, within 0.08 standard errors of the exact MLE, 5.3% of its
standard errors and 0.10 of its log-likelihood.

``python -m benchmarks.ergm.scale hard`` times fits that are hard for their size. The
Dixon model is slow because its chains need about 80 sweeps of the ties for each
effective draw, where most models need under 20.

.. csv-table:: CPU seconds
   :header: Model, Outcome, Seconds

   "``gwesp`` on 1,000 nodes of mean degree 6", converged, 0.5
   "The same, with one node tied to 100 more", converged, 0.6
   "The same, with one node tied to all", degenerate, 6.4
   "``nodematch`` with 16,000 levels, on 32,000 nodes", exact, 0.05
   "The same, with ``gwesp``, on 56,000 ties", converged, 14
   "Dixon, demographic terms, ``idegree``, ``odegree`` and ``gwesp``", converged, 28

``python -m benchmarks.ergm.temporal`` refits 200 simulated data sets each of a ``gwesp``
model of the karate club and a ``mutual`` model of the waves. The standard errors of marginal
effects are 0.96 to 1.03 times the spread of the estimates about the true effect in their
own graph. They are 0.86 to 0.99 times the spread from graph to graph, and as little as
0.51 times for ``edges``.

``python -m benchmarks.ergm.scale sparse`` finds the MPLE of two ``nodematch`` terms and
``gwesp`` on 100,000 nodes and 500,000 ties in 5.6 s and 0.42 GB, within
:math:`10^{-11}` of a separate calculation by sparse matrix products. Its standard
errors repeat that calculation on 32 simulated graphs.

``python -m benchmarks.ergm.terms`` generates 1,218 formulas across the terms, operators
and their arguments, for undirected, directed and two-mode graphs and for a list of
graphs. The names and values of 1,216 equal those of ``summary`` in ergm 4.12.0. The
other two are ``ttriple`` and ``ctriple`` for a single level, where a direct count agrees
with ours; see :doc:`/from_r`.
