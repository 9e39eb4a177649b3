Reading and conversion
----------------------

.. code-block:: console

   $ python -m benchmarks.graph.speed

Each ratio is our time divided by that of a baseline, so lower is better. The baselines do
less work than we do. For example, ``pandas.read_csv`` only parses the file, whereas
``read_graph`` also numbers the nodes, merges repeated edges and builds the sparse matrix.
The figures were measured with pandas 3.1 and pyarrow, networkx 3.6 and SciPy 1.17.

.. csv-table:: ``read_graph``: 10 million random edges among a million nodes
   :header: Ids, Seconds, Ratio to ``read_csv``, Ratio at a million edges

   Integer, 1.5, 3.6, 1.4
   "Integer, with weights", 1.9, 3.0, 2.0
   "Integer, scattered over a wide range", 1.6, 4.0, 1.6
   Text, 9.2, 19, 6.8

Text ids are slower because they are looked up in a hash table, which no longer fits in the
processor's cache at 10 million edges, and because each distinct id is checked and sorted.
They are slower still without pyarrow, since pandas then makes a Python object of every cell.

.. csv-table:: ``as_graph`` of networkx graphs
   :header: Input, Seconds, Ratio to ``to_scipy_sparse_array``

   "10,000 graphs of 20 nodes", 0.39, 0.44
   "100,000 edges", 0.05, 0.48
   "A million edges, with hubs and attributes", 2.9, 0.75
   "A star of 200,000 edges", 0.67, 4.3

.. csv-table:: ``as_graph`` of dense matrices
   :header: Input, Milliseconds each, Ratio to ``csr_array``

   20 nodes, 0.014, 0.39
   "100 nodes, half of the pairs tied", 0.033, 0.26
   "332 nodes, symmetric up to rounding error", 0.83, 0.67
   "1,000 nodes, directed", 4.3, 0.75
   "3,000 nodes, weighted", 40, 0.33
