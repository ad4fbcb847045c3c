# Four shards as an Indexed Job. Start it with `kubectl create -f`. It needs:
#
# - an image of yours, with agent-e2e, Chromium and the project's .agent-e2e folder in /tests;
# - the Secret e2e-login, with AGENT_E2E_USERNAME and AGENT_E2E_PASSWORD;
# - the ReadWriteMany volume claim e2e-results.
#
# Once the Job has ended, run this wherever that volume is mounted:
#
#   agent-e2e report merge /results/agent-e2e-1/* --output e2e-report
apiVersion: batch/v1
kind: Job
metadata:
  # The name is also the results' folder. Use a new one for each run, so that no older result is merged.
  name: agent-e2e-1
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A red shard is not run again, and does not stop the others.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 3600
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: replay
          image: registry.example.com/shop-e2e:latest
          workingDir: /tests
          command:
            - sh
            - -c
            - >-
              exec agent-e2e run shop-example-com --strict-cache --shard auto/4
              --output "/results/$JOB_NAME/$JOB_COMPLETION_INDEX"
          env:
            - name: CI
              value: "true"
            - name: JOB_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/job-name']
          envFrom:
            - secretRef:
                name: e2e-login
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: e2e-results
