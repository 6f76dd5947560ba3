# Shows that training works, on 200 model-labelled pairs. Needs nothing but the backbone.
format_version: 1
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
encoder: frozen
train_data: [sample]
dev_fraction: 0.2
num_train_epochs: 4
per_device_train_batch_size: 16
learning_rate: 0.03
