# Saidi, Jarray and Alsuhaibani (2023) on ArabicBERT, with the checkpoint chosen on a clean dev split.
# It was pretrained on text that was not normalised.
format_version: 1
backbone: asafaya/bert-base-arabic
head: paper
normalize: none
truncate: true
encoder: tuned
tune_embeddings: true
dropout: 0.2
train_data: [semeval2017-train]
test_data: [sts17-ar-ar]
num_train_epochs: 50
per_device_train_batch_size: 6
learning_rate: 1.0e-5
lr_scheduler_type: constant
weight_decay: 0.0
max_grad_norm: 0.0
metric_for_best_model: pearson
