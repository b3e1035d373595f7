# The recipe of the AppraisePLM paper. Its best encoder was microsoft/deberta-large.
encoder: sentence-transformers/all-mpnet-base-v2
heads: [full]
start_at_zero: false
averaging: 0
trained_layers: null
dropout: 0.01
epochs: 10
patience: 3
batch_size: 16
learning_rate: 2e-5
head_learning_rate: 2e-5
weight_decay: 0.01
warmup: 0
appraisal_weight: 1
label_smoothing: 0
masked_share: 0
