# Fine-tunes the default model on your own pairs: --train_file FILE selects this recipe.
format_version: 1
model: default
encoder: tuned
dropout: 0.0
num_train_epochs: 3
per_device_train_batch_size: 32
learning_rate: 5.0e-5
head_learning_rate: 0.01
warmup_steps: 0.1
weight_decay: 0.01
