Block models
------------

Real graphs
~~~~~~~~~~~

``python -m benchmarks.sbm.real_graphs`` fits degree-corrected models, flat and nested,
against graph-tool 2.98's ``minimize_blockmodel_dl`` and ``minimize_nested_blockmodel_dl``.
Each program fits each graph once, on one thread, after a warm-up. A ratio is graph-tool's
CPU time over ours, and on the small graphs it varies by a third between runs. The last
column sets ``SBMClusterer()``, which uses the ICL, against graph-tool's flat fit.

.. csv-table::
   :header: Graph, Nodes, "Flat: our nats", Theirs, Ratio, "Nested: our nats", Theirs, Ratio, "Default: ratio"

   "polblogs, directed", "1,490", "61,579", "61,669", 5.7, "61,264", "61,371", 12, 2.0
   netscience, "1,589", "14,740", "14,912", 2.9, "13,901", "14,004", 4.3, 1.2
   Yeast proteins, "2,617", "47,469", "48,049", 5.4, "44,935", "45,799", 5.2, 1.4
   power, "4,941", "52,599", "53,355", 12, "51,941", "53,033", 17, 7.5
   GrQc, "5,242", "78,335", "79,825", 8.6, "73,755", "76,003", 6.8, 3.1
   hep-th, "8,361", "113,129", "114,986", 15, "107,867", "110,955", 7.7, 7.5
   cond-mat, "16,726", "318,506", "320,242", 17, "282,220", "293,341", 5.3, 4.0
   as-22july06, "22,963", "278,497", "279,895", 18, "273,997", "277,656", 14, 26
   email-Enron, "36,692", "982,034", "993,017", 16, "919,195", "953,047", 5.8, 3.7
   **Geometric mean**, , , , **9.4**, , , **7.7**, **3.9**

Our flat fits take from 0.06 to 3 s, and the nested ones from 0.1 to 18 s. On email-Enron
those two were timed in a later run than graph-tool's. GrQc and cond-mat were not used to
tune the search. ``description_length_`` is within a relative 2e-6 of graph-tool's
``entropy()`` of the same blocks.

On football, the shortest description found has ten blocks and 1787.4 nats, and its ARI
with the twelve conferences is 0.817. With ``n_clusters=12`` the ARI is 0.897, but the
description is 13 nats longer.

Plain and planted blocks
~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.sbm.speed 20`` fits with the number of blocks unknown, against
``minimize_blockmodel_dl`` without degree correction. graph-tool is stopped at 20 s, which
makes the ratio a lower bound and leaves its ARI unknown.

.. csv-table::
   :header: Graph, Our seconds, Ratio, Fit

   "fblog, 192 nodes", 0.10, 0.4, ICL -3654.8; graph-tool -3726.6
   "polblogs, 1,222 nodes", 0.74, 1.6, "ICL -49,605; graph-tool -50,388"
   "2,000 nodes, 4 blocks", 0.04, 94, ARI 0.980; graph-tool 0.980
   "2,000 nodes, 10 unequal blocks", 0.08, 90, ARI 0.994; graph-tool 0.997
   "5,000 nodes, 20 blocks", 0.13, > 150, ARI 1.000
   "10,000 nodes, 2 faint blocks", 0.22, 36, ARI 0.337; graph-tool 0
   "20,000 nodes, 10 blocks", 0.17, > 119, ARI 0.998

The same script can run sparsebm 1.6.7's ``ModelSelection``. In a separate run it took 4 s
on fblog, for an ICL of -3736.5, and over 30 s on each of the other graphs.

On the unequal blocks, ICL prefers nine to the planted ten, which graph-tool finds.
On a graph as small as fblog, graph-tool is nearly three times as fast. Our search uses the
extra time to reach a better ICL, which is not graph-tool's objective. Many faint blocks are
slow, since belief propagation costs the square of their number for each edge. Twenty
blocks on 10,000 nodes of degree 20, with 29% of ties inside blocks, take 10 s and reach ARI
0.67; ICL alone takes 0.2 s and finds one block.

``python -m benchmarks.sbm.scale`` finds the ten blocks of a million nodes and ten million
edges, with ARI 0.998, in 11 s and 1.4 GB. That is 16 times the time for a tenth of the
size, which fits in the processor's cache.

``python -m benchmarks.sbm.accuracy`` uses default settings and ten seeds.

.. list-table::
   :header-rows: 1

   * - Task
     - Result
   * - Worst ICL on real graphs
     - fblog -3655.1 (R's blockmodels 1.1.5: -3666.2); football -1600.9 (-1605.2);
       polblogs -49,627; email-Eu-core -46,214
   * - polblogs, two degree-corrected blocks
     - ARI with the parties at least 0.810
   * - Planted graphs of eleven kinds
     - ARI at least 0.99. The right number on 105 of 110, and on 109 with
       ``criterion="icl"``. In the others, hubs (Pareto shape 2) get blocks of their own,
       which the criterion prefers to the planted labels
   * - Planted graphs with extreme hubs (Pareto shape 1.5)
     - Hubs get blocks of their own on all 10, with a shorter description than the planted
       labels' and ARI at least 0.93. By ICL they do on 9, with ARI at least 0.97
   * - Erdős-Rényi graphs of nine kinds
     - One block on 900 of 900
   * - 10,000 nodes, 2 faint blocks
     - Two blocks each time; stated confidence 0.787, accuracy 0.790
   * - 3 faint blocks
     - The right number on 9 of 10. The mean stated confidence is 0.74 and the mean
       accuracy 0.71; on the worst graph they differ by 0.31
   * - ``GridSearchCV`` over ``n_clusters``
     - The planted number on 10 of 10 plain and 10 of 10 directed graphs. With degree
       correction, on 4 of 10 heavy-tailed graphs, or 9 with ``criterion="icl"``. The extra
       blocks are tiny (ARI at least 0.97), and a fit with the number left free is right on
       all 10
   * - ``GridSearchCV`` over ``degree_corrected``
     - Right on 10 of 10 plain and 10 of 10 heavy-tailed graphs

Weights, two modes and covariates
~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.sbm.weights`` fits four models to the fungi and trees of Vacher,
Piou and Desprez-Loustau (2008), with ten seeds each. The labels of R's blockmodels 1.1.5
are scored by our ICL. Its times were recorded in an earlier run, so the ratios are
approximate.

.. csv-table::
   :header: Model, Our worst ICL, That of blockmodels' labels, Our median seconds, blockmodels' time over ours

   Two-mode, -1616.31, -1616.31, 0.057, 64
   Poisson, -1531.35, -1537.69, 0.034, 39
   Gaussian, -482.99, -509.46, 0.051, 26
   Poisson with three covariates, -1393.92, -1395.28, 0.073, 18

.. csv-table::
   :header: Task, Result

   "Independent weights on 15 to 120 nodes, for each of the five distributions", "One block on 100 of 100, with no warning"
   Three clear planted blocks, ARI 1 on 20 of 20 for each distribution
   "Les Misérables, with its weights shuffled over all pairs", "One block on 20 of 20 as negative binomial. Poisson finds up to 11, and always warns"
   "50,000 rows by 20,000 columns, a million edges, ten blocks of each", "ARI of the rows above 0.999, in 1.9 s and 0.46 GB; with degree correction 4.5 s and 0.57 GB"
   "Counts with a covariate on 3,162 nodes, which is the limit", "ARI 1, and a coefficient of -5.01 for -5, in 25 s and 1.7 GB"

Correlation matrices
~~~~~~~~~~~~~~~~~~~~

``python -m benchmarks.sbm.correlations`` fits ten sample correlation matrices of each kind
as Gaussian. A cell has the number of fits with the planted number of blocks, and their
mean ARI. Equal loadings are 0.7, and unequal ones are uniform from 0.4 to 0.9. Fisher's z
has no diagonal, so it has to be recognised by its residuals.

.. csv-table::
   :header: Modules, 30 rows, 100 rows, "1,000 rows", Fisher's z of 100 rows

   60 unrelated variables, 10 (1.00), 10 (1.00), 10 (1.00), 10 (1.00)
   "1 of 30 variables, unequal", 10 (1.00), 10 (1.00), 10 (1.00), 9 (0.90)
   "3 of 15, equal", 10 (0.99), 10 (1.00), 10 (1.00), 10 (1.00)
   "3 of 15, unequal", 10 (0.98), 10 (1.00), 10 (1.00), 10 (1.00)
   "3 of 4, unequal", 2 (0.39), 9 (0.95), 10 (1.00), 6 (0.95)
   "8 of 8, equal", 9 (0.96), 10 (1.00), 10 (1.00), 10 (1.00)
   "8 of 8, unequal, with factors that correlate at 0.3", 1 (0.41), 6 (0.97), 10 (1.00), 6 (0.98)
   "3 of 12, unequal, and a block of 15 unrelated variables", 2 (0.52), 2 (0.71), 10 (0.99), 3 (0.69)

Of 140 matrices of independent weights, with and without blocks, none is taken for
correlations. The 25 items of the Big Five, with the reverse-keyed ones reversed, give seven
blocks that do not mix traits (ARI 0.84), since extraversion and neuroticism are each
divided in two. ``n_clusters=5`` gives exactly the five traits. Without the reversal the
blocks follow the items' signs too (ARI 0.37).

Link prediction
~~~~~~~~~~~~~~~

``python -m benchmarks.sbm.links`` hides a tenth of the pairs, and gives the mean AUC of
``tie_probability`` over three splits. The Adamic-Adar index is scored on the same splits.

.. csv-table::
   :header: Graph, Default, Degree-corrected, Adamic-Adar

   fblog, 0.931, 0.941, 0.917
   football, 0.886, 0.865, 0.836
   polblogs, 0.951, 0.954, 0.918
   email-Eu-core, 0.952, 0.957, 0.945
   Yeast proteins, 0.952, 0.952, 0.888
   Lazega's lawyers, 0.875, 0.887, 0.876
   Faux Mesa High, 0.789, 0.785, 0.729
   **Mean**, **0.905**, **0.906**, **0.873**
