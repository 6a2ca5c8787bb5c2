from wordseg_tf.cli.main import main

main()
