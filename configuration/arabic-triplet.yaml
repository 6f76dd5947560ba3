# The default head on a frozen Arabic embedding model. Not measured.
format_version: 1
backbone: Omartificial-Intelligence-Space/Arabic-Triplet-Matryoshka-V2
encoder: frozen
cpu_bf16: true
train_data:
  - semeval2017-msrvid*2
  - semeval2017-msrpar
dev_fraction: 0.1
test_data: [sts17-ar-ar, semrel-arq-test, semrel-ary-test]
num_train_epochs: 8
per_device_train_batch_size: 64
learning_rate: 0.03
warmup_steps: 0.05
# So few weights do not overfit, and an early checkpoint wins on dev only by chance.
load_best_model_at_end: false
