# The second stage of the default model: the encoder learns which Moroccan and Algerian texts people relate.
format_version: 1
first_stage: default-encoder
encoder: tuned
tune_shares: false
dropout: 0.0
cpu_bf16: true
train_data: [semrel-ary-train*2, semrel-arq-train, ans-train*0.4]
anchor_data:
  - arcd*0.4
  - ntrex*0.3
  - ans-train*0.2
  - arbanking77-train*0.1
  - tatoeba*0.05
  - written-translations*0.1
dev_data: [ans-dev, semrel-ary-dev, semrel-arq-dev]
num_train_epochs: 1
per_device_train_batch_size: 24
learning_rate: 6.0e-5
head_learning_rate: 0.005
warmup_steps: 0.05
