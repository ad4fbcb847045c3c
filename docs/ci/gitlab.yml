# Four shards and one report. Add it to .gitlab-ci.yml, and put your site's id in SITE.
#
# Set the CI/CD variable AGENT_E2E_SOURCE to the git URL of agent-e2e and, for a site with a login,
# the masked variables AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD.
stages: [build, test, report]

default:
  image: rust:1

variables:
  SITE: shop-example-com

build:
  stage: build
  script:
    - cargo install --locked --root tool --git "${AGENT_E2E_SOURCE:?}" e2e-cli
  artifacts:
    paths: [tool/bin/]

replay:
  stage: test
  parallel: 4
  script:
    - apt-get update && apt-get install --yes chromium fonts-noto-cjk
    - tool/bin/agent-e2e run "$SITE" --strict-cache --shard auto --output "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/]

report:
  stage: report
  when: always
  script:
    - tool/bin/agent-e2e report merge shards/* --output e2e-report
  artifacts:
    when: always
    paths: [e2e-report/]
    reports:
      junit: e2e-report/junit.xml
