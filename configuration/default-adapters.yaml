# Small adapters teach the encoder Arabic paraphrases and contrasts.
format_version: 1
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
encoder: adapters
adapter_rank: 16
anchor: true
misspell: 0.25
dropout: 0.0
cpu_bf16: true
train_data:
  - written-everyday
  - written-hard
  - written-en-ar
  - written-contrasts*0.7
  - semrel-arq-train*0.5
  - semrel-ary-train
dev_fraction: 0.1
num_train_epochs: 3
per_device_train_batch_size: 32
learning_rate: 7.0e-4
head_learning_rate: 0.02
warmup_steps: 0.05
weight_decay: 0.01
