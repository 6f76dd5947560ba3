# For Algerian and Moroccan text: tunes the default model's encoder on the SemRel training splits.
# The other pairs limit what it forgets of Standard Arabic.
format_version: 1
model: default
encoder: tuned
dropout: 0.0
cpu_bf16: true
train_data: [semrel-arq-train, semrel-ary-train, semeval2017-msrvid, written-near-copies*0.1]
dev_data: [semrel-arq-dev, semrel-ary-dev]
test_data: [semrel-arq-test, semrel-ary-test, sts17-ar-ar]
num_train_epochs: 3
per_device_train_batch_size: 32
learning_rate: 6.0e-5
head_learning_rate: 0.03
warmup_steps: 0.1
weight_decay: 0.01
