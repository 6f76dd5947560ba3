# On each machine, with an --output_dir that all of them share:
# accelerate launch --config_file configuration/accelerate/several-machines.yaml \
#     --main_process_ip FIRST_MACHINE --machine_rank 0|1 --num_processes GPUS_IN_ALL train.py
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
same_network: true
gpu_ids: all
