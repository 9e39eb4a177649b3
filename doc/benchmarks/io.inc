Reading and conversion
----------------------

.. code-block:: console

   $ python -m benchmarks.graph.speed

Each ratio is our time divided by that of a baseline, so lower is better. The baselines do
less work than we do. For example, ``pandas.read_csv`` only parses the file, whereas
``read_graph`` also numbers the nodes, merges repeated edges and builds the sparse matrix.
The figures were measured with pandas 3.1, networkx 3.6 and SciPy 1.17.

.. csv-table:: ``read_graph``: 10 million random edges among a million nodes
   :header: Ids, Seconds, Ratio to ``read_csv``, Ratio at a million edges

   Integer, 1.5, 2.4, 2.2
   "Integer, with weights", 3.0, 2.8, 2.3
   "Integer, scattered over a wide range", 1.9, 3.2, 2.3
   Text, 21, 3.9, 2.6

Scattered integers and text ids are slower because they are looked up in a hash table,
which no longer fits in the processor's cache at 10 million edges.

.. csv-table:: ``as_graph`` of networkx graphs
   :header: Input, Seconds, Ratio to ``to_scipy_sparse_array``

   "10,000 graphs of 20 nodes", 0.93, 0.54
   "100,000 edges", 0.07, 0.29
   "A million edges, with hubs and attributes", 3.4, 0.77

.. csv-table:: ``as_graph`` of dense matrices
   :header: Input, Milliseconds each, Ratio to ``csr_array``

   20 nodes, 0.024, 0.32
   "100 nodes, half of the pairs tied", 0.056, 0.27
   "332 nodes, symmetric up to rounding error", 1.4, 0.81
   "1,000 nodes, directed", 4.8, 0.67
   "3,000 nodes, weighted", 98, 0.57
