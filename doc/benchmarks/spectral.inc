Spectral statistics
-------------------

Speed
~~~~~

``python -m benchmarks.spectral.speed``. The baseline is the published procedure in plain
networkx, numpy and SciPy: KL over a grid of step 0.01, with 50 draws a point. It is timed
on six draws and scaled up. Graphs are given as networkx objects, at the parameters of the
accuracy table below.

.. csv-table:: Seconds, and in brackets how many times faster than the baseline
   :header: Graph, Nodes, Estimate, "Estimate, ``method=""kl""``", Select

   Gilbert, 100, "0.001 (33,000)", 0.04 (840), 0.52 (600)
   Geometric, 100, 0.08 (830), 0.12 (560), 0.58 (530)
   Barabási-Albert, 100, "0.06 (3,100)", "0.14 (1,300)", 0.37 (840)
   Watts-Strogatz, 100, 0.06 (410), 0.10 (220), 0.37 (830)
   k-regular, 100, "0.001 (13,000)", 0.07 (140), 0.43 (710)
   Gilbert, 500, "0.02 (36,000)", "0.39 (1,900)", 6.7 (660)
   Geometric, 500, "0.63 (3,600)", "1.0 (2,200)", 5.7 (770)
   Barabási-Albert, 500, "0.18 (6,000)", "0.73 (1,500)", "1.6 (2,800)"
   Watts-Strogatz, 500, "0.12 (1,300)", 0.72 (210), "1.7 (2,600)"
   k-regular, 500, "0.01 (13,000)", 0.66 (220), "3.0 (1,500)"

The test on 2 × 50 arrays of 100 nodes takes 0.04 s, or 1.6 to 1.7 times their eigenvalues
alone. ``predict`` on 1,000 graphs of 100 nodes takes 1.0 s for estimates and 3.1 s for
model names. ``n_jobs=2`` gives 1.9 times on densities and the test, 1.8 on an estimate at
50,000 nodes, and 1.7 on a selection at 500.

Large graphs
~~~~~~~~~~~~

``python -m benchmarks.spectral.large``.

.. csv-table::
   :header: Job, Result

   "Lanczos against exact: yeast, six models at three densities, and five trees with hubs, from 2,000 nodes", "At worst 0.014 in L1, and 0.008 in entropy"
   "Density of a sparse graph of 5,000 nodes", 49 to 560 times faster than ``eigvalsh``
   "A million nodes, five million edges, Gilbert", "1.8 s, or 105 of SciPy's sparse products; 0.63 GB"
   "The same, Barabási-Albert", "9.5 s, or 630 products; 0.66 GB"
   "Selection at 100,000 nodes, mean degree 10", "Right for all five models, in 38 to 51 s each"

Features for classifiers
~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.spectral.features`` compares ``SpectralFeatures``, with its defaults, to
GraKeL's Weisfeiler-Lehman kernel with four rounds. Both go to an SVC whose ``C`` is chosen from
0.3, 3 and 30 by an inner three-fold search, on the same five stratified folds.

.. csv-table:: Accuracy
   :header: Method, MUTAG, ENZYMES, PROTEINS, IMDB-BINARY, NCI1, Mean

   ``SpectralFeatures``, 0.857, 0.613, 0.749, 0.724, 0.847, 0.758
   GraKeL, 0.841, 0.458, 0.757, 0.727, 0.838, 0.724

Nearly all of the lead comes from ENZYMES; on the other sets the two are level. With logistic
regression, the features name the strain of 0.91 of the 32 mice, whether the weights are multiplied
by 10\ :sup:`-12`, 1 or 10\ :sup:`12`.

The features of NCI1's 4,110 graphs take 0.66 s, or 0.93 s from networkx objects, where GraKeL's
kernel takes 4.6 s. A tenth of the graphs take 0.07 s. Four times as many take 4.8 s, of which
about half is the system's time to allocate their 0.7 GB. One sparse, labelled graph of 100,000
nodes takes 2.3 s, and the whole process 0.57 GB.

Estimation and selection
~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.spectral.accuracy`` draws graphs with networkx: 1,000 for each
estimate (100 at 500 nodes), and 100 for each coverage (50 at 500 nodes). Erdős-Rényi and
k-regular estimates are exact. From 50 nodes, no bias is over 0.13 standard deviations. At
20 nodes a lattice of 16 neighbours is nearly complete, and its estimate is 0.07 too high.

.. csv-table:: Standard deviation of the estimate, and in brackets the coverage of 95% intervals
   :header: Model, 20 nodes, 50, 100, 500

   "Gilbert, p = 0.5", 0.038 (94), 0.015 (96), 0.0070 (97), 0.0015 (92)
   "Geometric, r = 0.5", 0.046 (94), 0.023 (96), 0.014 (94), 0.0069 (98)
   "Barabási-Albert, exponent 1, 8 links", 0.31 (92), 0.15 (94), 0.088 (94), 0.024 (96)
   "Watts-Strogatz, 0.07, 16 neighbours", 0.21 (92), 0.014 (93), 0.0098 (92), 0.0043 (98)

.. csv-table:: Right model, % of 300 graphs (100 at 500 nodes)
   :header: Graphs, Erdős-Rényi, Gilbert, Geometric, Barabási-Albert, Watts-Strogatz, k-regular

   "20 nodes, as above", 90, 90, 99.7, 100, 91, 100
   "50 nodes, as above", 94, 93, 100, 100, 100, 100
   "100 nodes, as above", 98, 97, 100, 100, 100, 100
   "100 nodes, degree 6", 100, 100, 100, 100, 100, 100
   "100 nodes, degree 30", 99, 98, 100, 100, 100, 100
   "500 nodes, all three", 100, 100, 100, 100, 100, 100

At level 0.05, ``goodness_of_fit`` rejects every model on 90 of 90 two-block graphs, and
the true model on 3 to 9% of 200 graphs of each (6% in all).

Tests
~~~~~

All tests are at level 0.05. A rate near 5% has a standard error of 1 point over 500 data sets, and
of 1.5 points over 200. ``python -m benchmarks.spectral.designs`` tries the hard designs. Where a
cell has two figures, they are for two kinds of graph.

.. csv-table:: True null hypotheses rejected, %
   :header: Design, Data sets, ``JSBootstrapTest``, ``SpectralAssociationTest``

   "60 graphs, adjusted for a confounder correlated 0.7 with ``y``", 400, "4.5, 3.8", "5.5, 4.8"
   "The same, not adjusted", 20, "100, 100", "100, 100"
   Two sites of unequal mix, 200, "1.5, 4.0", "4.5, 3.0"
   20 pairs, 200, "3.0, 6.0", "4.0, 3.5"
   15 variable graphs against 60 steady ones, 500, "3.6, 7.6", "3.8, 4.4"
   10 variable graphs against 10 steady ones, 500, "5.8, 9.0", "8.0, 7.4"
   10 variable graphs against two groups of 10 steady ones, 200, "5.0, 7.5", "3.5, 7.0"
   "Mouse connectomes at random, 8 against 8", 400, 4.8, 4.0
   "The same, 8 against 24, given strain and sex", 400, 6.3, 5.0

The variable graphs' densities have six times the variance of the steady ones', and are skewed, so
neither permutations nor sign flips are exact for them. With only ten such graphs, the level is
about 7.5%.

Ten G(n,p) graphs are found to differ from 50 G(n,m) graphs in 5.6 and 6.8% of 500 data sets, at
densities of 0.1 and 0.5, and in 34 and 42% of 100 with ``studentize=False``. The two models differ
mostly in spread, but the null hypothesis is not quite true: 1,000 graphs of each give p = 0.001.
Every two of the four mouse strains differ, at p ≤ 0.0015 with 9,999 resamples.

``python -m benchmarks.spectral.level_and_power`` uses graphs of 100 nodes.

.. csv-table:: True null hypotheses rejected, % of 600 (100 from each of six models)
   :header: Design, Rejected

   "5, 10 and 50 graphs a group", "4.0, 5.0 and 6.3"
   10 against 50, 4.7
   15 pairs that differ widely, 4.3
   "Two sites that differ widely, with 16 and 4 graphs of each group", 1.8
   "``""combined""`` and ``""entropy""``, 10 a group", 5.3 and 6.0
   Three groups; any of their pairs, 5.5; 4.2

.. csv-table:: Power, % of 100, with 50 and (10) graphs a group
   :header: Alternative, Default, The published test, Combined, Entropy

   "Erdős-Rényi, 1,980 and 2,030 edges", 100 (100), 100 (100), 100 (100), 100 (70)
   "Gilbert, 0.40 and 0.41", 100 (82), 100 (82), 100 (83), 98 (37)
   "Geometric, 0.25 and 0.26", 94 (31), 94 (27), 100 (69), 39 (13)
   "Barabási-Albert, 0.5 and 0.6", 98 (36), 98 (35), 98 (42), 94 (29)
   "Watts-Strogatz, 0.20 and 0.21", 92 (29), 95 (30), 91 (25), 95 (32)
   "k-regular, 5 and 6", 100 (100), 100 (100), 100 (100), 100 (100)

``parameter_test`` has 39 resamples here. Its level is measured on 100 to 400 data sets, of which it
refused 2 of 800 as misfits, and its power on 50. The tests of series have 1,000 data sets.

.. csv-table:: Other tests, %
   :header: Test, Level, Power

   "``parameter_test``: Gilbert, 0.10 and 0.12", 4.8, 80
   "Geometric, 0.20 and 0.23", 6.0, 94
   "Barabási-Albert, 1 and 1.3", 3.5, 76
   "Watts-Strogatz, 0.07 and 0.12", 5.0, 94
   "``graph_correlation``, 50 pairs, correlation 0.5", 3.1; 5.1 on AR(0.8) series, 90
   "``graph_autocorrelation``, 50 graphs, 0.5 at lag 1", 6.0, 87

``GraphMixture`` recovers two groups of 20 graphs with a mean ARI of 0.99 or more, under
each of four models.
