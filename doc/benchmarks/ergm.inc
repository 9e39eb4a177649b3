Exponential random graph models
-------------------------------

``python -m benchmarks.ergm.speed`` times the Monte Carlo MLE, log-likelihood included,
against ergm 4.12.0, each at its defaults on one core. ergm is stopped at a time
limit, and the ratio for such a model is a lower bound. The last model runs only when
it is named, with ``--cap 210``.

.. csv-table:: CPU seconds
   :header: Model, Nodes, Ours, ergm, Ratio

   "Florentine marriages, ``triangle``", 16, 0.05, 0.58, 11
   "Sampson, ``mutual``", 18, 0.10, 0.77, 7.7
   "Sampson, ``gwesp``", 18, 0.14, 1.7, 12
   "Kapferer, ``gwesp`` and ``gwdsp``", 39, 0.65, 8.7, 13
   "Lazega, ``gwesp``", 36, 0.76, 12.8, 17
   "Lazega, estimated decay", 36, 0.50, 15.2, 30
   "Lazega, unobserved pairs", 36, 0.69, 12.3, 18
   "Mesa, ``gwesp``", 205, 1.0, 18.4, 18
   "Magnolia, ``gwesp``", "1,461", 3.7, 37.7, 10
   "Simulated, directed, ``gwesp``", 400, 1.5, 20.4, 14
   "Dixon, directed, ``gwidegree``", 248, 2.4, over 45, over 19
   "Dixon, directed, ``gwesp``", 248, 17.7, over 210, over 11

The geometric mean is at least 15 over the models where ergm takes more than a second.
Our Monte Carlo error is at most 0.032 standard errors. ergm reports 0.033 to 0.064 on
the first nine models, and an error as large as ours or larger for the log-likelihood.

``python -m benchmarks.ergm.accuracy`` fits those nine on five seeds. Against long runs
of ergm, or the mean of its fits, the largest differences are 0.07 standard errors
in a coefficient, 6% in a standard error, and 0.58 in a log-likelihood (0.74 for
Magnolia). On simulated 80-node graphs, the MPLE's standard errors are 1.01 to 1.08
times its sampling standard deviation (1,000 graphs), and 0.90 to 1.29 times with a
fifth of the pairs unobserved (100 graphs).

``python -m benchmarks.ergm.scale`` finds the MPLE of two ``nodematch`` terms and
``gwesp`` on 100,000 nodes and 500,000 ties in 5.6 s and 0.42 GB, within
:math:`10^{-11}` of a separate calculation by sparse matrix products. Its standard
errors repeat that calculation on 32 simulated graphs.

``python -m benchmarks.ergm.terms`` generates 1,218 formulas across the terms, operators
and their arguments, for undirected, directed and two-mode graphs and for a list of
graphs. The names and values of 1,216 equal those of ``summary`` in ergm 4.12.0. The
other two are ``ttriple`` and ``ctriple`` for a single level, where a direct count agrees
with ours; see :doc:`/from_r`.
