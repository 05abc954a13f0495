# Four runners share one spec through its git remote. Set the image, the repository and the spec.
# The image needs git, tracker, the agent and whatever the gate needs. The Secret `tracker` holds
# GIT_TOKEN and the agent's key. tracker.toml names the worker.
# Most clusters let no sandbox start in a pod. Agents then run unconfined in it, as the report says.
apiVersion: batch/v1
kind: Job
metadata:
  name: tracker
spec:
  parallelism: 4
  backoffLimit: 8
  podFailurePolicy:
    rules:
      # An evicted runner has handed its tickets over, and another may take its place.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # These mean that a person is needed. A new pod would only spend another budget.
      - action: FailJob
        onExitCodes:
          containerName: runner
          operator: In
          values: [1, 2, 3]
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 30
      # Something must reap the processes that workers leave, and tracker is not an init.
      shareProcessNamespace: true
      containers:
        - name: runner
          image: registry.example.invalid/tracker-runner:latest
          workingDir: /workspace
          env:
            - name: REPOSITORY
              value: https://git.example.invalid/team/project.git
            - name: SPEC
              value: report
          envFrom:
            - secretRef:
                name: tracker
          command: [sh, -euc]
          args:
            - |
              helper='!f() { echo username=tracker; echo "password=$GIT_TOKEN"; }; f'
              git clone --config credential.helper="$helper" "$REPOSITORY" project
              cd project
              git config user.name tracker
              git config user.email tracker@example.invalid
              exec tracker run --remote origin --jobs 2 --batch 8 -- "$SPEC"
          volumeMounts:
            - name: workspace
              mountPath: /workspace
      volumes:
        - name: workspace
          emptyDir: {}
