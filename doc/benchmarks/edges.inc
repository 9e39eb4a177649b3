Edge-wise tests
---------------

``python -m benchmarks.edges.speed`` times ``EdgeTest().fit`` from an array of matrices,
with two groups, three covariates and 999 resamples. That includes the sign flips, the
intervals and the tests of nodes. nilearn 0.14.1's ``permuted_ols`` is given a ready table
of edges. It runs 999, 200, 200, 400 and 100 permutations in the five rows, and its time is
extrapolated to 999. Its times vary by as much as half between runs.

.. csv-table:: The maximum statistic
   :header: Subjects, Nodes, Our seconds, nilearn's, Times faster

   60, 116, 0.047, 0.28, 6.1
   60, 400, 0.49, 5.0, 10
   200, 200, 0.29, 3.9, 13
   "1,000", 116, 0.52, 7.5, 14
   "1,000", 400, 6.6, 100, 15
   Geometric mean, , , , 11

bctpy 0.6.1's ``nbs_bct`` takes no covariates. Its times are extrapolated from 12 and 8
permutations.

.. csv-table:: The other corrections on 116 nodes, in seconds
   :header: Subjects, ``"bh"``, ``"tfnbs"``, ``"nbs"``, ``nbs_bct``, Times faster

   60, 0.068, 0.16, 0.060, 113, "1,900"
   "1,000", 0.55, 0.65, 0.54, 150, 280

With 1,000 subjects, 400 nodes and 10,000 resamples, memory peaks at 0.97 GB beyond the
input. Effects, both standard errors and t are within :math:`10^{-14}` of statsmodels', as
are the p-values and intervals under ``equal_var=True``. Components equal bctpy's at four
thresholds, and the features of nilearn's tangent matrices equal its own vectors.

``python -m benchmarks.edges.accuracy`` runs 1,000 studies of each true null, with 40 nodes
and 99 resamples, so a rate of 5% has a standard error of 0.7. A study counts if anything
in it is significant at 0.05. The last column is the rate of the uncorrected ``pvalue``.
The mice are split at random, on 40 of their 332 regions that are drawn anew each time.

.. csv-table:: True nulls rejected, %
   :header: Null, ``"max"``, ``"bh"``, ``"nbs"``, ``"tfnbs"``, Nodes, One edge

   A confounder correlated 0.7 with the groups, 3.5, 3.7, 1.5, 3.8, 1.7, 4.0
   A confounder correlated 0.7 with a score, 2.6, 2.9, 2.4, 3.1, 1.4, 3.9
   15 subjects with 3 times the spread of 60 others, 3.8, 4.5, 5.5, 3.8, 5.7, 5.6
   The same with three covariates, 3.7, 3.8, 3.8, 3.1, 3.8, 5.8
   "Three sites, with unequal means, spreads and groups", 3.3, 3.4, 2.6, 3.3, 2.5, 3.7
   15 pairs, 3.2, 3.1, 2.1, 3.5, 1.9, 5.0
   "Binary edges of probability 0.04, 15 against 60", 0.9, 1.0, 4.5, 3.8, 0.1, 0.1
   "Mice, 16 against 16", 3.9, 2.7, 2.5, 3.1, 2.3, 3.1
   "Mice, 8 against 24", 5.0, 3.8, 2.5, 4.0, 0.4, 1.1
   "Mice, a lognormal score given strain and sex (500 studies)", 4.4, 3.6, 1.0, 2.4, 0.0, 0.5
   "Lognormal weights of equal means, 15 variable against 60 (500 studies)", 3.0, 3.4, 22, 9.6, 41, 9.8
   "15 variable against 60, ``equal_var=True`` (50 studies)", 100, 100, 100, 100, 100, 25

Power is measured in 100 studies of 30 against 30 subjects, with 60 nodes and 199
resamples. The figures in brackets are for ``equal_var=True``, which is valid here, so they
show what the default's caution costs.

.. csv-table:: Studies in which an effect was found, %
   :header: Effect, ``"max"``, ``"bh"``, ``"nbs"``, ``"tfnbs"``, Nodes

   1.2 standard deviations on 3 edges, 88 (89), 88 (88), 14 (17), 91 (92), 20 (28)
   0.4 standard deviations on 105 edges, 25 (31), 27 (32), 74 (75), 78 (82), 80 (85)

The caution costs more in a very small study of skewed weights. This compares 8 BTBR mice
with 8 B6 mice, given their sex, on all 332 regions and with ``transformation="log1p"``.

.. csv-table:: Significant edges, of 49,148
   :header: , ``"max"``, ``"bh"``, ``"nbs"``, ``"tfnbs"``

   Default, 418, "18,305", "13,980", "5,289"
   ``equal_var=True``, "2,210", "18,567", "13,980", "16,158"
