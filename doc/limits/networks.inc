   * - ``CorrelationNetwork``
     - 200,000 variables; 100 million edges; 30,000 variables for ``correlation_``
     - variables² × samples
     - the table + edges
   * - ``PartialCorrelationNetwork``
     - 10,000 variables
     - variables³ + variables² × samples
     - variables²
   * - ``GraphicalLassoNetwork``
     - 20,000 variables; 10,000 subsamples
     - variables² × samples; then for each penalty, sweeps × variables × edges, up to
       variables⁴ a sweep for a dense graph of collinear variables
     - variables²
   * - ``method="polychoric"``
     - 5,000 variables; 11 levels
     - (variables × levels)² × samples
     - variables² + the table × levels
   * - Missing cells, in the lasso and ``order="full"``
     - Those of the estimator
     - EM steps × (variables² × samples + variables³ + the sum of each row's gaps³)
     - variables² + the table
   * - ``GraphBuilder``
     - Those of its estimator
     - subjects × one fit
     - the tables + edges
   * - ``JointGraphicalLasso``
     - 50 groups; 50 million for groups × variables²
     - for each pair of penalties, groups × (sweeps × variables × edges + variables³), and
       up to thousands of steps of groups × variables³ for collinear variables
     - groups × variables²
   * - ``NetworkComparisonTest``
     - Those of its estimator; 20,000 variables; 50 groups; 1 million resamples
     - resamples × groups × one fit
     - one fit + resamples × edges / 10
   * - ``bootstrap_edges``
     - Those of its estimator; 1 million resamples; 200 million for resamples × edges
     - resamples × one fit
     - one fit + resamples × edges
