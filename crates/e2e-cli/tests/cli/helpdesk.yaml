openapi: 3.0.3
info: { title: Helpdesk, version: "1" }
servers: [{ url: /api }]
paths:
  /projects:
    post:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/项目" } } } }
      responses: { 201: { $ref: "#/components/responses/Project" }, 422: {} }
  /projects/search:
    post:
      responses:
        200: { content: { application/json: { schema: { properties: { items: { type: array, items: { $ref: "#/components/schemas/项目" } } } } } } }
  /projects/{projectId}:
    get: { responses: { 200: { $ref: "#/components/responses/Project" }, 404: {} } }
    delete: { responses: { 204: {} } }
  /projects/{projectId}/labels:
    post:
      requestBody: { content: { application/json: { schema: { required: [name], properties: { name: { type: string } } } } } }
      responses: { 201: { content: { application/json: { schema: { properties: { id: { type: integer } } } } } } }
  /projects/{projectId}/labels/{id}:
    delete: { responses: { 204: {} } }
  /projects/{projectId}/tickets:
    get:
      parameters:
        - { name: page, in: query, schema: { type: integer } }
        - { name: limit, in: query, schema: { type: integer } }
        - { name: state, in: query, schema: { type: string } }
        - { name: q, in: query, schema: { type: string } }
      responses:
        200: { content: { application/json: { schema: { properties: { items: { type: array, items: { $ref: "#/components/schemas/Ticket" } } } } } } }
    post:
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - { $ref: "#/components/schemas/Changes" }
                - { required: [title], properties: { labelId: { type: integer }, code: { type: string }, notifyAll: { type: boolean } } }
      responses: { 201: { $ref: "#/components/responses/Ticket" }, 422: {} }
  /projects/{projectId}/tickets/{id}:
    get: { responses: { 200: { $ref: "#/components/responses/Ticket" }, 404: {} } }
    patch:
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Changes" } } } }
      responses: { 200: { $ref: "#/components/responses/Ticket" }, 409: {} }
    delete: { responses: { 204: {} } }
  # None of these may be called.
  /projects/{projectId}/get_work:
    post: { responses: { 200: {} } }
  /cache/clear:
    get: { responses: { 200: {} } }
  /reindex:
    get: { summary: Delete the index and build it again, responses: { 200: {} } }
  /reviews:
    post: { responses: { 201: {} } }
  /webhooks:
    post: { responses: { 201: {} } }
  /webhooks/{id}:
    delete: { responses: { 204: {} } }
components:
  responses:
    Project: { content: { application/json: { schema: { $ref: "#/components/schemas/项目" } } } }
    Ticket: { content: { application/json: { schema: { $ref: "#/components/schemas/Ticket" } } } }
  schemas:
    项目:
      type: object
      required: [name]
      properties: { id: { type: integer, readOnly: true }, name: { type: string }, description: { type: string } }
    Changes:
      type: object
      properties:
        title: { type: string }
        details: { type: string }
        hours: { type: number }
        state: { type: string, enum: [open, closed] }
    Ticket:
      allOf:
        - { $ref: "#/components/schemas/Changes" }
        # The service answers with a number for `opened`.
        - { properties: { id: { type: integer }, opened: { type: string }, label: { type: object } } }
