"""accelerate launch train.py [--recipe NAME|FILE] [any TrainingArguments flag]"""

import sys

from modeling_siamesebert.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
