   * - ``as_graph``, ``read_graph``
     - 2\ :sup:`31` − 1 nodes, and as many matrix entries; 100 million nodes declared by a
       Pajek or Matrix Market file
     - edges × log edges; nodes² for a dense matrix
     - nodes + edges
   * - ``plot_network``
     - There is no limit, but at most 50,000 edges are drawn, chosen at random
     - nodes × edges up to 1,000 nodes; then edges
     - nodes²; then nodes + edges
