The package as a whole
----------------------

``python -m benchmarks.responsiveness`` measures the wall-clock times below. Imports and
first fits are given as multiples of a baseline, which is the time to import scikit-learn's
base module, pandas, networkx and numba. The baseline took 0.85 s on this machine.

.. csv-table::
   :header: Measurement, Result

   ``import skgraphstat``, "0.01 times the baseline, because each family of methods loads on first use"
   Importing all the families, 1.2 times the baseline
   "First fit with no kernels compiled: spectra and edges", "0.3 to 1.2 times the baseline, and up to 2.4 for fitting random graph models"
   "The same for networks from tables", "0.1 to 0.3 for correlations, and 2.2 to 3.7 for the graphical lassos and their resampling"
   "The same for ERGMs", "2.6 to 4.0, and 4.6 with fixed degrees"
   "The same for block models", 4.1 to 4.3
   "First fit in a new process, with cached kernels", "0.1 to 0.5 times the baseline, and 0.9 for 99 resamples of ``bootstrap_edges``"
   Pressing Ctrl-C during each of 21 long calls, "The call stops within 0.11 s, or 1.1 s for partial correlations of 6,000 variables"
   "24 inputs that exceed a limit, with memory capped at 4 GB", Each is refused within 0.4 s
   ``GridSearchCV(n_jobs=2)``, "1.7 to 1.9 times as fast as one process for random graph models, the graphical lasso, block models and ERGMs"

For ``SpectralDensity`` and ``JSBootstrapTest``, two processes are *slower* than one, because each
computes every spectrum, and they take some seconds to start. Threads share the spectra.
``python -m benchmarks.spectral.grid_search`` takes 7.6 s with one job and 8.8 s with
``GridSearchCV(n_jobs=2)``. The same search takes 3.2 s under
``parallel_config(backend="threading")``, and 3.5 s with ``n_jobs=2`` given to the estimator.

``NUMBA_BOUNDSCHECK=1 python -m benchmarks.odd_input`` passes 10,000 unusual graphs, tables
and parameters to the estimators. Of these cases, 57% give finite results, and the rest
raise one of the package's own error messages. None crashes, hangs or gives NaN.

``python -m benchmarks.everything`` times every function and every method of the
estimators, with each kind of container at three sizes, and prints the worst cases first.
Its inputs include heavy-tailed degrees and weights, a hub, many components, and real data.
These are some of its times, with default settings:

.. csv-table::
   :header: Input, Call, CPU seconds

   "32 mouse connectomes of 332 regions", ``EdgeTest``, 0.5
   "2,800 answers to 25 items, with gaps", ``GraphicalLassoNetwork``, 0.05
   The same in two groups, ``JointGraphicalLasso``, 0.5
   "Co-authors in general relativity, 5,242 nodes", ``spectral_entropy``, 0.1
   The same, ``SBMClusterer``, 0.6
   "40,000 nodes, one of them tied to all", ``SBMClusterer``, 0.2
   "40,000 nodes in components of up to ten", ``SBMClusterer``, 1.1
   "40,000 nodes with heavy-tailed degrees and weights", ``SpectralFeatures``, 0.3
   The same, ``spectral_entropy``, 13

The last is slow because a few very large weights stretch the spectrum, so that the Lanczos
method needs many steps to resolve the rest of it.

In these computations, ten times the input takes more than 15 times as long:

- Exact eigenvalues take time proportional to nodes³, as in ``score`` of a fitted model.
- ``spectral_distances`` takes time proportional to graphs².
- First-order partial correlations take time proportional to variables³.
- An ERGM's geodesic distances take time proportional to nodes × ties, so goodness of fit
  takes 26 times as long at 400 nodes as at 40.
- An ERGM's shared partners take longer for each tie as the hubs grow. With heavy-tailed
  degrees, counting them takes 24 times as long at 40,000 nodes as at 4,000.
- The pseudo-likelihood of dyadwise shared partners visits every pair within three steps.
  With ``gwb1dsp`` it takes 0.03 s for 600 × 300 nodes, and 12 s for 6,000 × 3,000.

Converting a networkx graph is linear in principle, but large graphs take longer for each
edge, because their dictionaries no longer fit in the processor's cache. networkx's own
conversion slows down in the same way, and takes four times as long as ours on a star of
200,000 edges.
