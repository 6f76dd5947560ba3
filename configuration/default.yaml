# The model that ships in the package: adapters first, then the head on the frozen result.
format_version: 1
first_stage: default-adapters
# At full strength the adapters make the encoder forget what it knew of captions.
adapter_scale: 0.5
reset_head: true
encoder: frozen
cpu_bf16: true
train_data:
  - semeval2017-msrvid*8
  - semeval2017-msrpar*3
  - semrel-arq-train*1.5
  - semrel-ary-train*1.5
  - written-everyday*0.05
  - written-hard*0.04
  - written-en-ar*0.4
  - written-near-copies
  - written-structure*2
  - written-contrasts*0.07
dev_fraction: 0.1
test_data: [sts17-ar-ar, sts17-ar-en, semrel-arq-test, semrel-ary-test]
num_train_epochs: 6
per_device_train_batch_size: 128
learning_rate: 0.12
warmup_steps: 0.05
# So few weights do not overfit, and an early checkpoint wins on dev only by chance.
load_best_model_at_end: false
