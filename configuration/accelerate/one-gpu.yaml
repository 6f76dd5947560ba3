# accelerate launch --config_file configuration/accelerate/one-gpu.yaml train.py
compute_environment: LOCAL_MACHINE
distributed_type: "NO"
num_machines: 1
num_processes: 1
gpu_ids: "0"
