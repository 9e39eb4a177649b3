   * - ``SpectralDensity``, entropy, divergences
     - Exact eigenvalues: 15,000 nodes in a component. 2\ :sup:`20` grid points, and
       2\ :sup:`28` graphs × points. Largest weight between 10\ :sup:`-60` and 10\ :sup:`60`
     - nodes³ up to 3,000 nodes; then edges × steps
     - nodes²; then edges
   * - ``spectral_distances``
     - 2\ :sup:`28` distances
     - distances × grid points
     - distances
   * - ``SpectralFeatures``
     - 2\ :sup:`28` graphs × features in one call
     - nodes³ up to 1,000 nodes, or if dense; then edges × classes of nodes
     - graphs × features + nodes × classes
   * - ``JSBootstrapTest``, ``SpectralAssociationTest``
     - 10 million resamples
     - spectra + resamples × graphs × grid points
     - graphs × grid points
   * - ``GraphParameterEstimator``, ``SpectralModelSelector``, ``GraphMixture``
     - 5 parameters; 100,000 draws in a sample; 200 million edges in a draw
     - draws × edges × mean degree
     - edges
