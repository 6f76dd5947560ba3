# The first stage of the default model: the encoder learns dialects, customers' questions and changed facts.
format_version: 1
backbone: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
encoder: tuned
tune_shares: false
misspell: 0.3
dropout: 0.0
cpu_bf16: true
train_data: [ans-train*4, written-contrasts*1.5, written-hard*0.1, written-everyday*0.1]
translation_data:
  - written-translations*3.5
  - tatoeba
  - tatoeba-dialects*3
  - gatitos
  - oldi-seed*0.7
  - ntrex*1.5
  - tico19*0.5
  - geneval*0.5
group_data: [arbanking77-train*2.5, dialogues*2]
anchor_data:
  - arcd*2
  - ans-train
  - ntrex
  - tico19*0.5
  - geneval*0.5
  - tatoeba*0.4
  - written-hard*1.5
  - written-everyday*1.5
dev_data: [ans-dev, semeval2017-msrvid, semrel-arq-dev]
num_train_epochs: 1
per_device_train_batch_size: 8
learning_rate: 9.0e-5
head_learning_rate: 0.005
adam_beta2: 0.99
warmup_steps: 0.02
save_steps: 300
logging_steps: 100
# The rate falls to nothing at the end, and these dev sets see only a part of what is learned.
load_best_model_at_end: false
