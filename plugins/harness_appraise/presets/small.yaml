# A third of the default's size: quicker to train and to annotate with, and a little less exact.
encoder: sentence-transformers/all-mpnet-base-v2
trained_layers: 10
learning_rate: 6e-5
