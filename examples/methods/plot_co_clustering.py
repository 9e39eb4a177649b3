"""
Co-clustering a two-mode table
==============================

In a two-mode table the rows and the columns are different kinds of things, such as
people and events, or customers and products. A latent block model groups both at once,
so that the cells of each pair of groups are alike.
"""

# %%
# Who went to which event
# -----------------------
# Davis, Gardner and Gardner (1941) recorded which of 14 social events each of 18 women
# attended. ``bipartite=True`` says that the table's rows and columns are two modes. The
# model chooses the number of blocks of each.

import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skgraphstat import SBMClusterer, as_graph, plotting

G = nx.davis_southern_women_graph()
attendance = nx.to_pandas_adjacency(G).loc[G.graph["top"], G.graph["bottom"]]
sbm = SBMClusterer(random_state=0).fit(as_graph(attendance, bipartite=True))

figure, axes = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
plotting.plot_block_adjacency(sbm, ax=axes[0])
plotting.plot_block_probabilities(sbm, ax=axes[1])
plt.show()

# %%
# There are two circles of women. Each has its own events, and a few events draw both.
#
# Images by pixels
# ----------------
# The cells need not be 0 or 1. Each row of this table is an image of a handwritten
# digit (Alpaydin and Kaynak, 1998), and each column is the darkness of one of its 64
# pixels. We keep the digits 0 to 4, and set a fifth of the images aside. A pair
# for ``n_clusters`` asks for 5 blocks of images and 12 of pixels.

images, digits = load_digits(n_class=5, return_X_y=True, as_frame=True)
train, test = train_test_split(images, test_size=0.2, random_state=0)
sbm = SBMClusterer((5, 12), distribution="gaussian", random_state=0)
sbm.fit(as_graph(train.rename_axis("image"), bipartite=True))

plotting.plot_block_adjacency(sbm)
plt.show()

# %%
# The model describes 46,000 cells by 60 means, one for each block of images and block
# of pixels. Giving each pixel the mean of its block shows what a block of images is.

figure, axes = plt.subplots(1, 5, figsize=(8, 2), layout="constrained")
for block, ax in enumerate(axes):
    means = sbm.connectivity_[block, sbm.column_labels_]
    ax.imshow(means.reshape(8, 8), cmap="Greys", vmin=0, vmax=16)
    ax.set(title=f"Block {block}", xticks=[], yticks=[])
plt.show()

# %%
# New rows
# --------
# ``predict`` gives the blocks of the images that were set aside, and matches their
# columns by name. The model never saw which digit an image shows.

blocks = pd.Series(sbm.predict(test), test.index, name="block")
print(pd.crosstab(digits[test.index].rename("digit"), blocks))
