# The six-layer model that ships in the package. Its encoder is distilled first, and then its head is fitted.
format_version: 1
first_stage: fast-encoder
encoder: frozen
reset_head: true
# Fitted to these few pairs, the shares do worse on other text than as they start.
tune_shares: false
train_data:
  - semeval2017-msrvid*2
  - semeval2017-msrpar
  - semeval2017-msrvid-en
  - semeval2017-msrpar-en*0.5
dev_fraction: 0.1
test_data: [sts17-ar-ar, sts17-ar-en, semrel-arq-test, semrel-ary-test]
# From benchmarks/labels.py.
threshold: 2.75
num_train_epochs: 8
per_device_train_batch_size: 64
learning_rate: 0.03
warmup_steps: 0.05
# So few weights do not overfit, and an early checkpoint wins on dev only by chance.
load_best_model_at_end: false
