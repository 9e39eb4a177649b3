The package as a whole
----------------------

``python -m benchmarks.responsiveness`` measures the wall-clock times below. Imports and
first fits are given as multiples of a baseline, which is the time to import scikit-learn's
base module, pandas, networkx and numba. The baseline took 1.6 s on this machine.

.. csv-table::
   :header: Measurement, Result

   ``import skgraphstat``, "0.01 times the baseline, because each family of methods loads on first use"
   Importing all four families, 1.6 times the baseline
   "First fit, with no kernels compiled", "0.1 to 4.6 times the baseline; block models and ERGMs take longest"
   "First fit in a new process, with cached kernels", 0.1 to 0.5 times the baseline
   Pressing Ctrl-C during each of nine long fits, The fit stops within 0.3 s
   "Twelve inputs that exceed a limit, with memory capped at 4 GB", Each is refused within 0.11 s
   ``GridSearchCV(n_jobs=2)``, "1.6 to 1.8 times as fast as one process for random graph models, the graphical lasso, block models and ERGMs"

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
In four computations, ten times the input takes more than 15 times as long:

- Exact eigenvalues take time proportional to nodes³.
- ``spectral_distances`` takes time proportional to graphs².
- First-order partial correlations take time proportional to variables³.
- An ERGM's geodesic distances take time proportional to nodes × ties.

Converting a networkx graph is linear in principle, but it takes 23 to 33 times as long at
200,000 edges as at 20,000, because the graph's dictionaries no longer fit in the
processor's cache. networkx's own conversion slows down in the same way, and remains slower
than ours.
