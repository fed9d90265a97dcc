title: "Event detection with spacy-eventdet"
description: >-
  `spacy project run train` trains a detector for your own event types, from labels and raw text.
  As it stands it runs on a small model-written corpus. The other workflows rebuild what the
  package ships, and its benchmarks, from public corpora.

# Change any of these on the command line: spacy project run train . --vars.train my.jsonl
vars:
  # Labelled data in any format that `eventdet convert` reads, and raw text (or null).
  train: "assets/company_news/train.jsonl"
  dev: "assets/company_news/dev.jsonl"
  unlabelled: "assets/company_news/unlabelled.jsonl"
  # Such as "--types Attack,Meet --empty negative".
  convert_options: ""
  config: "configs/fast.cfg"
  gpu_id: -1
  # The folder of public corpora that the other workflows read. docs/benchmarks.md has its layout.
  corpora: "corpora"
  # How the fast teachers of `general` and `biomedical` differ from configs/fast.cfg.
  fast_teacher: >-
    --components.event_detector.fine_tuning_rate 0.5
    --training.dropout 0.3 --training.batcher.size 1000 --training.optimizer.learn_rate.peak 0.006
    --training.eval_frequency 200 --initialize.after_init null
    --initialize.components.event_detector.split_tokens false
  # The `ace` workflow: your licensed copy of ACE 2005, its split list, and raw news text.
  ace: "corpora/ace2005/data/English"
  ace_split: "corpora/ace2005/split.csv"
  ace_unlabelled: "corpora/unlabelled/wikinews.jsonl.gz"
  ace_transformer: "google-bert/bert-large-uncased"
  # The `mlee` workflow: the corpus's three parts, raw biomedical text, and the 19 types that papers score.
  mlee_train: "corpora/mlee/train"
  mlee_devel: "corpora/mlee/devel"
  mlee_test: "corpora/mlee/test"
  pubmed: "corpora/unlabelled/pubmed.jsonl.gz"
  mlee_types: "Binding,Blood_vessel_development,Breakdown,Catabolism,Cell_proliferation,Death,Dephosphorylation,Development,Gene_expression,Growth,Localization,Negative_regulation,Phosphorylation,Planned_process,Positive_regulation,Regulation,Remodeling,Synthesis,Transcription"

directories: ["corpus", "training", "metrics"]

# Only for the `wordnet` workflow: spacy project assets --extra
assets:
  - dest: "${vars.corpora}/nltk_data/corpora/wordnet.zip"
    url: "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
    description: "WordNet 3.0 (Princeton University)"
    extra: true
  - dest: "${vars.corpora}/nltk_data/corpora/semcor.zip"
    url: "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/semcor.zip"
    description: "SemCor 3.0 (Princeton University)"
    extra: true

workflows:
  train: [convert, train-model, evaluate]
  ace: [convert-ace, train-ace, evaluate-ace]
  wordnet: [build-wordnet]
  encoder: [join-news, build-pieces, parse-text, pretrain-encoder]
  general: [join-news, train-general-teachers, distill-general]
  news: [join-news, train-news-teacher, distill-news]
  biomedical: [train-biomedical-teachers, distill-biomedical]
  details: [join-news, train-details-teachers, distill-details, train-biomedical-details]
  mlee: [convert-mlee, train-vectors, train-topics, train-mlee-entities, train-cancer-genetics, compare-mlee]
  benchmark: [train-stock-ner, compare]

# A command that quotes a path goes through spacy_eventdet.step, which makes that work on Windows.
commands:
  - name: "convert"
    help: "Convert the labelled data to DocBins, and account for every trigger"
    script:
      - "python -m spacy_eventdet.step spacy_eventdet.cli convert '${vars.train}' corpus/train.spacy ${vars.convert_options}"
      - "python -m spacy_eventdet.step spacy_eventdet.cli convert '${vars.dev}' corpus/dev.spacy ${vars.convert_options}"
    outputs: ["corpus/train.spacy", "corpus/dev.spacy"]
    no_skip: true

  - name: "train-model"
    help: "Mark triggers with WordNet and train with EKD"
    script:
      - >-
        python -m spacy_eventdet.step spacy train '${vars.config}' --output training --gpu-id ${vars.gpu_id}
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --paths.unlabelled '${vars.unlabelled}'
    deps: ["${vars.config}", "corpus/train.spacy", "corpus/dev.spacy"]
    outputs: ["training/model-best"]
    # The raw text may be null, or too large to hash, so spaCy cannot tell whether it has changed.
    no_skip: true

  - name: "evaluate"
    help: "Score the model beside the look-up, and write a report of its errors"
    script:
      - >-
        python -m spacy_eventdet.cli evaluate training/model-best corpus/dev.spacy
        --output metrics/dev.json --report metrics/dev.html
    deps: ["training/model-best", "corpus/dev.spacy"]
    outputs: ["metrics/dev.json", "metrics/dev.html"]
    no_skip: true

  - name: "convert-ace"
    help: "Convert ACE 2005. This workflow has only met invented files, never the real corpus"
    script:
      - "python -m spacy_eventdet.step spacy_eventdet.cli convert '${vars.ace}' corpus/ace --split '${vars.ace_split}'"
    outputs: ["corpus/ace"]
    no_skip: true

  - name: "train-ace"
    help: "Train the EKD paper's config on ACE 2005: supervised, and then with EKD"
    script:
      - >-
        python -m spacy_eventdet.step spacy train configs/paper.cfg --output training/ace/supervised --gpu-id ${vars.gpu_id}
        --paths.train corpus/ace/train.spacy --paths.dev corpus/ace/dev.spacy
        --paths.transformer '${vars.ace_transformer}' --components.event_detector.use_markers false
      - >-
        python -m spacy_eventdet.step spacy train configs/paper.cfg --output training/ace/ekd --gpu-id ${vars.gpu_id}
        --paths.train corpus/ace/train.spacy --paths.dev corpus/ace/dev.spacy
        --paths.transformer '${vars.ace_transformer}' --paths.unlabelled '${vars.ace_unlabelled}'
    deps: ["configs/paper.cfg", "corpus/ace"]
    outputs: ["training/ace"]

  - name: "evaluate-ace"
    help: "Score both models on the ACE 2005 test set"
    script:
      - "python -m spacy_eventdet.cli evaluate training/ace/supervised/model-best corpus/ace/test.spacy --output metrics/ace-supervised.json"
      - "python -m spacy_eventdet.cli evaluate training/ace/ekd/model-best corpus/ace/test.spacy --output metrics/ace-ekd.json"
    deps: ["training/ace"]
    no_skip: true

  - name: "build-wordnet"
    help: "Compile trigger_knowledge's lexicon and train its classifiers (knowledge extra)"
    script:
      - "python -m spacy_eventdet.step spacy_eventdet.knowledge.build '${vars.corpora}/nltk_data' spacy_eventdet/pretrained/wordnet"
    deps: ["${vars.corpora}/nltk_data"]
    outputs: ["spacy_eventdet/pretrained/wordnet"]

  - name: "build-pieces"
    help: "Compute the fast encoder's word-piece table (transformers extra)"
    script:
      - "python scripts/piece_table.py spacy_eventdet/pretrained/pieces/table"
    outputs: ["spacy_eventdet/pretrained/pieces/table"]

  - name: "parse-text"
    help: "Parse the text to pretrain on, and run a transformer on some (needs en_core_web_md)"
    script:
      - "python -m spacy_eventdet.step scripts/encoder/parse.py '${vars.corpora}' corpus/news/raw.jsonl training/encoder/parsed"
      - "python scripts/encoder/states.py training/encoder"
    deps: ["corpus/news/raw.jsonl"]
    outputs: ["training/encoder"]

  - name: "pretrain-encoder"
    help: "Pretrain the fast encoder, and ship it"
    script:
      - >-
        python -m spacy_eventdet.step scripts/encoder/pretrain.py training/encoder
        '${vars.corpora}/nltk_data/corpora/semcor.zip' spacy_eventdet/pretrained/encoder/model
    deps: ["training/encoder", "spacy_eventdet/pretrained/pieces/table"]
    outputs: ["spacy_eventdet/pretrained/encoder/model"]

  - name: "train-general-teachers"
    help: "The teachers of `general`: version 0.2's model, and two fast ones that have more labels"
    script:
      - "python scripts/earlier.py general training/general-0.2"
      - >-
        python -m spacy_eventdet.step scripts/general/senses.py '${vars.corpora}' corpus/senses.jsonl
        corpus/news/train.jsonl assets/news/written.jsonl
      - >-
        python -m spacy_eventdet.step spacy train configs/fast.cfg --output training/maven
        ${vars.fast_teacher} --components.event_detector.pretrained encoder
        --paths.train '["${vars.corpora}/maven/train.jsonl","${vars.corpora}/maven-partial/train.jsonl.gz","assets/news_style/train.jsonl"]'
        --paths.dev '${vars.corpora}/maven/dev.jsonl' --training.max_steps 2000
      - >-
        python -m spacy_eventdet.step spacy train configs/fast.cfg --output training/senses
        ${vars.fast_teacher} --components.event_detector.pretrained encoder
        --paths.train '["${vars.corpora}/maven/train.jsonl","${vars.corpora}/maven-partial/train.jsonl.gz","assets/news_style/train.jsonl","corpus/senses.jsonl"]'
        --paths.dev '${vars.corpora}/maven/dev.jsonl' --training.max_steps 3600 --system.seed 1
    deps: ["spacy_eventdet/pretrained/encoder/model", "corpus/news"]
    outputs: ["training/general-0.2", "training/maven/model-last", "training/senses/model-last"]

  - name: "distill-general"
    help: "Distil their average, in which the first counts four times, and ship it as `general`"
    script:
      - >-
        python -m spacy_eventdet.step scripts/encoder/distill.py
        training/general-0.2 training/general-0.2 training/general-0.2 training/general-0.2
        training/maven/model-last training/senses/model-last
        --raw '${vars.corpora}/unlabelled/maven-train-text.jsonl.gz'
        --raw '${vars.corpora}/unlabelled/wikipedia.jsonl.gz' --raw corpus/news/raw.jsonl
        --gold '${vars.corpora}/maven/train.jsonl' --gold '${vars.corpora}/maven-partial/train.jsonl.gz'
        --gold assets/news_style/train.jsonl --gold corpus/senses.jsonl
        --dev '${vars.corpora}/maven/dev.jsonl' --semcor '${vars.corpora}/nltk_data/corpora/semcor.zip'
        --max-words 1200000 --epochs 5 --output training/general-student
      - >-
        python -m spacy_eventdet.step scripts/general/senses.py '${vars.corpora}' corpus/news-senses.jsonl --no-framenet
        corpus/news/train.jsonl assets/news/written.jsonl assets/news/written-senses.jsonl
      - >-
        python -m spacy_eventdet.step scripts/general/finish.py training/general-student
        '${vars.corpora}' corpus/news-senses.jsonl training/general
      - >-
        python -m spacy_eventdet.step scripts/export.py training/general spacy_eventdet/pretrained/general
        --labels '${vars.corpora}/maven/train.jsonl' --labels assets/news_style/train.jsonl
    deps: ["training/encoder", "training/general-0.2", "training/maven/model-last", "training/senses/model-last"]
    outputs: ["spacy_eventdet/pretrained/general/model"]

  - name: "join-news"
    help: "Join the news labels to their sentences, and gather the raw text that may be trained on"
    script:
      - "python -m spacy_eventdet.step scripts/news/labels.py join '${vars.corpora}/unlabelled' corpus/news"
      - >-
        python -m spacy_eventdet.step scripts/news/labels.py raw '${vars.corpora}/unlabelled'
        corpus/news/raw.jsonl wcep wikinews-2004-2018 wikinews beige-book
    deps: ["assets/news"]
    outputs: ["corpus/news"]

  - name: "train-news-teacher"
    help: "Train the teacher of `news`: all-MiniLM-L6-v2 on labels, and then with more on word senses"
    script:
      - >-
        python -m spacy_eventdet.step spacy train configs/transformer.cfg --output training/news-teacher
        --paths.train '["corpus/news/train.jsonl","assets/news/written.jsonl"]'
        --paths.dev corpus/news/dev.jsonl --initialize.after_init null --gpu-id ${vars.gpu_id}
        --training.max_steps 2700 --training.eval_frequency 900 --training.dropout 0.1
      - >-
        python -m spacy_eventdet.step spacy train configs/transformer.cfg --output training/news-senses
        --paths.train '["corpus/news/train.jsonl","assets/news/written.jsonl","assets/news/written-senses.jsonl","assets/news/written-senses.jsonl"]'
        --initialize.before_init '{"@callbacks":"spacy_eventdet.start_from.v1","pipeline":"training/news-teacher/model-last"}'
        --paths.dev corpus/news/dev.jsonl --initialize.after_init null --gpu-id ${vars.gpu_id}
        --training.max_steps 1200 --training.eval_frequency 1200 --training.dropout 0.1
        --training.optimizer.learn_rate.peak 0.005
    deps: ["configs/transformer.cfg", "corpus/news"]
    outputs: ["training/news-teacher/model-last", "training/news-senses/model-last"]

  - name: "train-news-ekd"
    help: "Go on from its first stage with EKD on raw news, to compare. It scored lower, and is not used"
    script:
      - >-
        python -m spacy_eventdet.step spacy train configs/transformer.cfg --output training/news-ekd
        --paths.train '["corpus/news/train.jsonl","assets/news/written.jsonl"]'
        --paths.dev corpus/news/dev.jsonl --paths.unlabelled corpus/news/raw.jsonl --gpu-id ${vars.gpu_id}
        --initialize.before_init '{"@callbacks":"spacy_eventdet.start_from.v1","pipeline":"training/news-teacher/model-last"}'
        --initialize.after_init null --training.max_steps 300 --training.eval_frequency 300
        --training.dropout 0.1 --training.optimizer.learn_rate.peak 0.002
        --training.before_update.labels_first false --training.before_update.unlabelled_ratio 1.0
        --training.before_update.marker_warmup_steps 20 --training.before_update.max_words 150000
    deps: ["training/news-teacher/model-last"]
    outputs: ["training/news-ekd/model-last"]

  - name: "distill-news"
    help: "Distil the teacher on raw news, and ship the result as `news`"
    script:
      - >-
        python -m spacy_eventdet.step scripts/encoder/distill.py training/news-senses/model-last
        --raw corpus/news/raw.jsonl --gold corpus/news/train.jsonl --gold assets/news/written.jsonl
        --gold assets/news/written-senses.jsonl --gold assets/news/written-senses.jsonl
        --dev corpus/news/dev.jsonl --semcor '${vars.corpora}/nltk_data/corpora/semcor.zip'
        --max-words 900000 --epochs 6 --output training/news
      - "python scripts/export.py training/news spacy_eventdet/pretrained/news --guide docs/news_guide.md"
    deps: ["training/news-senses/model-last", "training/encoder"]
    outputs: ["spacy_eventdet/pretrained/news/model"]

  - name: "train-details-teachers"
    help: "Train two teachers of the `general` details (needs en_core_web_md)"
    script:
      - "python -m spacy_eventdet.step scripts/details/public.py '${vars.corpora}' corpus/details"
      - "python scripts/details/teacher.py corpus training/details-0 --seed 0 --gpu-id ${vars.gpu_id}"
      - "python scripts/details/teacher.py corpus training/details-1 --seed 1 --gpu-id ${vars.gpu_id}"
    deps: ["spacy_eventdet/pretrained/encoder/model", "corpus/news"]
    outputs: ["training/details-0/model-last", "training/details-1/model-last"]

  - name: "distill-details"
    help: "Distil their average, and ship it as the `general` details"
    script:
      - >-
        python -m spacy_eventdet.step scripts/details/distill.py training/details-0/model-last training/details-1/model-last
        --gold corpus/news/train.jsonl --gold corpus/news/other-train.jsonl --gold corpus/details/uds.jsonl
        --gold assets/news/written.jsonl --gold assets/news/written-factuality.jsonl
        --raw news=600000=corpus/news/raw.jsonl --raw 'general=100000=${vars.corpora}/unlabelled/wikipedia.jsonl.gz'
        --dev corpus/news/dev.jsonl --dev corpus/news/other-dev.jsonl
        --epochs 3 --output training/details --gpu-id ${vars.gpu_id}
      - "python scripts/export.py training/details spacy_eventdet/pretrained/general_details"
    deps: ["training/details-0/model-last", "training/details-1/model-last"]
    outputs: ["spacy_eventdet/pretrained/general_details/model"]

  - name: "train-biomedical-details"
    help: "Train the `biomedical` details on Cancer Genetics, from the `general` ones, and ship them"
    script:
      - >-
        python -m spacy_eventdet.step spacy train configs/details.cfg --output training/biomedical-details
        --paths.train '${vars.corpora}/cancer-genetics/train' --paths.dev '${vars.corpora}/cancer-genetics/devel'
        --training.max_steps 2000 --training.eval_frequency 1000 --gpu-id ${vars.gpu_id}
      - "python scripts/export.py training/biomedical-details/model-last spacy_eventdet/pretrained/biomedical_details"
    deps: ["spacy_eventdet/pretrained/general_details/model"]
    outputs: ["spacy_eventdet/pretrained/biomedical_details/model"]

  - name: "train-cancer-genetics"
    help: "Train RoBERTa-base on Cancer Genetics, as a start for MLEE"
    script:
      - >-
        python -m spacy_eventdet.step spacy train configs/teacher.cfg --output training/cg-teacher --gpu-id ${vars.gpu_id}
        --paths.train '${vars.corpora}/cancer-genetics/train'
        --paths.dev '${vars.corpora}/cancer-genetics/devel'
        --training.batcher.size 480 --training.max_steps 900 --training.eval_frequency 900
        --training.optimizer.learn_rate.peak 0.0015
    deps: ["configs/teacher.cfg", "${vars.corpora}/cancer-genetics"]
    outputs: ["training/cg-teacher/model-last"]

  - name: "train-biomedical-teachers"
    help: "The teachers of `biomedical`: version 0.2's model, and a fast one"
    script:
      - "python scripts/earlier.py biomedical training/biomedical-0.2"
      - >-
        python -m spacy_eventdet.step spacy train configs/fast.cfg --output training/cg-fast ${vars.fast_teacher}
        --paths.train '${vars.corpora}/cancer-genetics/train' --paths.dev '${vars.corpora}/cancer-genetics/devel'
        --training.max_steps 1000
    deps: ["spacy_eventdet/pretrained/general/model"]
    outputs: ["training/biomedical-0.2", "training/cg-fast/model-last"]

  - name: "distill-biomedical"
    help: "Distil their average on PubMed text in two rounds, and ship the result as `biomedical`"
    script:
      - >-
        python -m spacy_eventdet.step spacy_eventdet.cli distill training/biomedical-0.2 '${vars.pubmed}'
        --average-with training/cg-fast/model-last
        --gold '${vars.corpora}/cancer-genetics/train' --dev '${vars.corpora}/cancer-genetics/devel'
        --max-words 500000 --output training/biomedical --overwrite --gpu-id ${vars.gpu_id}
      - "python scripts/export.py training/biomedical spacy_eventdet/pretrained/biomedical"
      - >-
        python -m spacy_eventdet.step spacy_eventdet.cli distill training/biomedical-0.2 '${vars.pubmed}'
        --average-with training/biomedical-0.2 --average-with training/cg-fast/model-last
        --gold '${vars.corpora}/cancer-genetics/train' --dev '${vars.corpora}/cancer-genetics/devel'
        --base biomedical --max-words 1200000 --epochs 7 --seed 1
        --output training/biomedical --overwrite --gpu-id ${vars.gpu_id}
      - "python scripts/export.py training/biomedical spacy_eventdet/pretrained/biomedical"
    deps: ["training/biomedical-0.2", "training/cg-fast/model-last"]
    outputs: ["spacy_eventdet/pretrained/biomedical/model"]

  - name: "convert-mlee"
    help: "Convert MLEE's three parts, with their entities"
    script:
      - "python -m spacy_eventdet.step spacy_eventdet.cli convert '${vars.mlee_train}' training/mlee/data/train.spacy --types ${vars.mlee_types}"
      - "python -m spacy_eventdet.step spacy_eventdet.cli convert '${vars.mlee_devel}' training/mlee/data/devel.spacy --types ${vars.mlee_types}"
      - "python -m spacy_eventdet.step spacy_eventdet.cli convert '${vars.mlee_test}' training/mlee/test.spacy --types ${vars.mlee_types}"
    outputs: ["training/mlee/data", "training/mlee/test.spacy"]
    no_skip: true

  - name: "train-vectors"
    help: "Train dependency-based word vectors (knowledge extra, and en_core_web_sm)"
    script:
      - "python -m spacy_eventdet.step spacy_eventdet.cli vectors '${vars.pubmed}' '${vars.mlee_train}' --output training/mlee/vectors.bin --overwrite"
    deps: ["${vars.pubmed}"]
    outputs: ["training/mlee/vectors.bin"]

  - name: "train-topics"
    help: "Train the LDA topics (knowledge extra)"
    script:
      - "python -m spacy_eventdet.step spacy_eventdet.cli topics '${vars.pubmed}' '${vars.mlee_train}' --output training/mlee/topics.bin --overwrite"
    deps: ["${vars.pubmed}"]
    outputs: ["training/mlee/topics.bin"]

  - name: "train-mlee-entities"
    help: "Train spaCy's ner on MLEE's entities, to find them in EKD's raw text"
    script:
      - >-
        python benchmarks/stock.py training/mlee/data/train.spacy training/mlee/data/devel.spacy
        training/mlee/entities --spans-key entities --max-steps 1000 --gpu-id ${vars.gpu_id}
    deps: ["${vars.mlee_train}"]
    outputs: ["training/mlee/entities/model-best"]

  - name: "compare-mlee"
    help: "Train and score each row of the MLEE table (transformers extra)"
    script:
      - "python -m spacy_eventdet.step benchmarks/mlee.py training/mlee '${vars.pubmed}' training/cg-teacher/model-last --gpu-id ${vars.gpu_id}"
    deps: ["training/mlee/vectors.bin", "training/mlee/topics.bin", "training/cg-teacher/model-last"]
    no_skip: true

  - name: "train-stock-ner"
    help: "Train spaCy's own ner on MAVEN, as a peer"
    script:
      - "python -m spacy_eventdet.step benchmarks/stock.py '${vars.corpora}/maven/train.jsonl' '${vars.corpora}/maven/dev.jsonl' training/stock-ner"
    deps: ["${vars.corpora}/maven"]
    outputs: ["training/stock-ner/model-best"]

  - name: "compare"
    help: "Print accuracy and speed beside the look-up, stock ner and RoBERTa-base"
    script:
      - "python -m spacy_eventdet.step benchmarks/compare.py '${vars.corpora}' --stock-ner training/stock-ner/model-best"
    deps: ["training/stock-ner/model-best"]
    no_skip: true
