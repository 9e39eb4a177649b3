   * - ``EdgeTest``
     - 20 million pairs of nodes; graphs × pairs up to a billion; 50 groups; a million
       resamples; nodes × resamples up to 200 million. Of sparse graphs, only pairs that
       have an edge in some graph count.
     - resamples × graphs × pairs × (groups + covariates)
     - graphs × pairs + resamples × (nodes + pairs / 500)
   * - ``EdgeFeatures``
     - 20 million pairs of nodes; graphs × pairs up to a billion
     - graphs × pairs
     - graphs × pairs
   * - ``GraphThreshold``
     - Those of ``as_graph``
     - edges
     - the edges that are kept
