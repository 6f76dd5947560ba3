# Saidi, Jarray and Alsuhaibani (2023) on AraBERT, with the checkpoint chosen on a clean dev split.
# Version 0.2 needs no segmenter. It was pretrained without diacritics or tatweel, with Western digits.
format_version: 1
backbone: aubmindlab/bert-base-arabertv02
head: paper
normalize: marks+digits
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
