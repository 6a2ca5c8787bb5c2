"""The same program as `wordseg-tf train`."""

import sys

from wordseg_tf.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
