# accelerate launch --config_file configuration/accelerate/several-gpus.yaml --num_processes GPUS train.py
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
gpu_ids: all
