"""Compute GraKeL's Weisfeiler-Lehman kernel, in GraKeL's own environment.

    python grakel_kernel.py GRAPHS.json KERNEL.npy

It prints the CPU seconds of the kernel, without those of reading the graphs.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from grakel import WeisfeilerLehman

if __name__ == "__main__":
    graphs = [
        [{(a, b) for a, b in edges}, dict(enumerate(labels))]
        for edges, labels in json.loads(Path(sys.argv[1]).read_text())
    ]
    begin = time.process_time()
    kernel = WeisfeilerLehman(n_iter=4, normalize=True).fit_transform(graphs)
    print(time.process_time() - begin)
    np.save(sys.argv[2], kernel)
