# Four shards and one report. Add it to .gitlab-ci.yml, and put your site's id in SITE.
#
# For a site with a login, set the masked variables AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD. Until agent-e2e is on
# npm, set the variable AGENT_E2E_PACKAGES as docs/installing.md says.
stages: [test, report]

.agent-e2e:
  image: node:24
  before_script:
    - npm install --global --ignore-scripts ${AGENT_E2E_PACKAGES:-@agent-e2e/cli@0.1.0}

variables:
  SITE: shop-example-com

replay:
  extends: .agent-e2e
  stage: test
  parallel: 4
  script:
    - apt-get update && apt-get install --yes chromium-headless-shell fonts-noto-cjk
    - agent-e2e run "$SITE" --strict-cache --shard auto --output "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/]

report:
  extends: .agent-e2e
  stage: report
  when: always
  script:
    - agent-e2e report merge shards/* --output e2e-report
  artifacts:
    when: always
    paths: [e2e-report/]
    reports:
      junit: e2e-report/junit.xml
