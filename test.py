"""The same program as `wordseg-tf test`."""

import sys

from wordseg_tf.cli.main import main

if __name__ == "__main__":
    main(["test", *sys.argv[1:]])
