openapi: 3.0.3
servers: [{url: "https://billing.example/v1"}]
paths:
  /accounts/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      summary: Look up an account
      parameters:
        - {name: view, in: query, schema: {type: string, enum: [brief, full]}}
        - {name: session, in: cookie, schema: {type: string}}
    put:
      operationId: accounts.update
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
  /statements:
    post:
      requestBody: {content: {multipart/form-data: {}}}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Account:
      allOf:
        - properties: {id: {type: integer}, created: {type: string, readOnly: true}}
          required: [id, created]
        - properties:
            limit: {type: number, minimum: 0.50, exclusiveMinimum: true, nullable: true}
            parent: {$ref: "#/components/schemas/Account"}
