# The first stage of the fast model: six of the default model's layers learn to do the work of all twelve.
format_version: 1
model: default
keep_layers: [0, 2, 4, 7, 9, 11]
encoder: tuned
tune_shares: false
misspell: 0.15
dropout: 0.0
cpu_bf16: true
train_data:
  - ans-train*6
  - semrel-ary-train*2
  - semrel-arq-train
  - written-contrasts*1.5
  - written-hard*0.2
  - written-everyday*0.2
teacher_data:
  - ans-train*10
  - semrel-ary-train*6
  - semrel-arq-train*4
  - ntrex*9
  - arcd*10
  - tico19*3
  - geneval*4
  - oldi-seed*1.5
  - tatoeba*2
  - tatoeba-dialects*4
  - written-translations*6
  - written-hard*5
  - written-everyday*5
  - written-contrasts*3
  - arbanking77-train*1.2
  - dialogues*3
  - gatitos*0.5
dev_data: [ans-dev, semeval2017-msrvid, semrel-arq-dev, semrel-ary-dev]
num_train_epochs: 1
per_device_train_batch_size: 4
learning_rate: 3.0e-4
head_learning_rate: 0.002
adam_beta2: 0.99
warmup_steps: 0.02
save_steps: 1000
logging_steps: 200
load_best_model_at_end: false
